load("//tools:rules.bzl", "rig_library", "rig_test")
load(":planted_races.bzl", "planted_races")

package(default_testonly = True)

rig_library(
    name = "memory",
    deps = [
        "//rig/engines/simulator/model:zeroed_memory",
        "//tests/procarray:checkers/script",
    ],
)

rig_library(
    name = "execution",
    deps = [
        ":memory",
        "//third_party:boost_context",
    ],
)

rig_library(
    name = "hooks",
    deps = [
        ":execution",
        "//procarray:headers",
        "//rig/engines/simulator/model:define_hooks",
    ],
)

rig_library(
    name = "search",
    deps = [":execution"],
)

rig_library(
    name = "report",
    deps = [
        ":search",
        "//procarray:shm/region",
        "//rig/base:child",
        "//third_party:fmt",
    ],
)

# The designs and the checkers, with a hook before each access.
rig_library(
    name = "traced",
    srcs = [
        "//procarray:sources",
        "//tests/procarray:checker_sources",
    ],
    flavour = "traced",
    deps = [
        ":hooks",
        "//rig/engines/simulator:prelude",
        "//tests/support:shared",
    ],
)

# It is traced too, or the linker could pick its untraced copy of an inline function.
rig_library(
    name = "trials",
    flavour = "traced",
    deps = [
        ":report",
        ":traced",
    ],
)

rig_test(
    name = "designs_test",
    tags = ["schedules"],
    deps = [":trials"],
)

rig_test(
    name = "search_test",
    flavour = "traced",
    tags = ["schedules"],
    deps = [":trials"],
)

rig_library(
    name = "planted_test",
    alwayslink = True,
    flavour = "test",
    deps = [
        ":trials",
        "//third_party:gtest",
    ],
)

planted_races()
