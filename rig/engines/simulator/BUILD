load("//tools:rules.bzl", "library", "package_library")

TRACED = [
    "hot_lines.cc",
    "simulation.cc",
]

package_library(exclude = TRACED + [
    "main.cc",
    "stand_ins.cc",
])

# The workloads once more, with a call to the model before each access. All of it
# is linked, so that the linker takes nothing from their plain libraries.
library(
    name = "traced",
    srcs = TRACED + [
        "//rig/engines:sources",
        "//rig/run/measure:sources",
        "//rig/run/workloads:sources",
    ],
    hdrs = glob(["*.h"]),
    flavour = "traced",
    deps = [
        ":stand_ins",
        "//procarray:traced",
    ],
    alwayslink = True,
)

library(
    name = "stand_ins",
    srcs = [
        "stand_ins.cc",
        "stopwatch.cc",
        "stopwatch.h",
    ],
    deps = [
        "//rig/machine/model:hooks",
        "//rig/run/workloads",
        "//third_party:libraries",
    ],
    alwayslink = True,
)

library(
    name = "main",
    srcs = ["main.cc"],
    deps = [":traced"],
)
