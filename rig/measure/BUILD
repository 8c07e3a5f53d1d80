load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "reference_loop",
    exported = True,
    deps = ["//rig/base:clock"],
)

rig_library(
    name = "pacer",
    deps = ["//rig/scenario:point"],
)

rig_library(
    name = "recorder",
    deps = [
        ":reference_loop",
        "//rig/results:histogram",
        "//rig/results:samples",
    ],
)

rig_library(
    name = "schedule",
    exported = True,
    deps = [
        ":pacer",
        ":recorder",
    ],
)

rig_library(
    name = "operation_log",
    exported = True,
    deps = [":schedule"],
)

rig_library(
    name = "control_block",
    exported = True,
    deps = [
        ":operation_log",
        "//procarray:counters",
        "//procarray:laps",
        "//procarray:shm/wakeup",
        "//rig/scenario:limits",
    ],
)

rig_library(
    name = "meter",
    exported = True,
    deps = [
        ":control_block",
        ":work",
        "//procarray:backend",
    ],
)

rig_library(
    name = "work",
    deps = ["//rig/base:clock"],
)

rig_library(
    name = "core_to_core",
    exported = True,
    deps = ["//rig/base:cpus"],
)

rig_library(
    name = "join_results",
    exported = True,
    deps = [
        ":control_block",
        "//procarray:backend",
    ],
)

# For the simulator, which compiles them a second time, and has its own clock and work.
filegroup(
    name = "sources",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "core_to_core.*",
            "reference_loop.cc",
            "work.cc",
        ],
    ),
    visibility = ["//rig/engines/simulator:__pkg__"],
)

# For the simulator's own versions of the files that it leaves out.
cc_library(
    name = "headers",
    hdrs = glob(["*.h"]),
    visibility = ["//rig/engines/simulator:__pkg__"],
)
