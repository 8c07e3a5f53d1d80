load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "engine",
    exported = True,
    deps = ["//rig/results:samples"],
)

rig_library(
    name = "interleavable",
    exported = True,
    deps = [":engine"],
)

rig_library(
    name = "emulated_config",
    exported = True,
    deps = [
        "//procarray:releases",
        "//rig/results:samples",
    ],
)

rig_library(
    name = "ramp_up",
    exported = True,
    deps = [
        "//procarray:backend",
        "//rig/scenario:point",
    ],
)

# For the simulator, which compiles them a second time.
filegroup(
    name = "sources",
    srcs = glob([
        "emulated_config.*",
        "ramp_up.*",
    ]),
    visibility = ["//rig/engines/simulator:__pkg__"],
)

rig_library(
    name = "protocol",
    exported = True,
)

rig_library(
    name = "answers",
    exported = True,
    deps = [
        ":protocol",
        "//rig/base:errors",
        "//rig/base:event_loop",
        "//rig/base:child",
        "//rig/scenario:point",
    ],
)
