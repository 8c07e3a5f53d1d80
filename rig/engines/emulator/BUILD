load("//tools:rules.bzl", "rig_library")

rig_library(name = "protocol")

rig_library(
    name = "ramp_up",
    visibility = ["//tests:__subpackages__"],
    deps = ["//procarray"],
)

rig_library(
    name = "watchdog",
    deps = [
        "//rig/base:cpus",
        "//rig/base:errors",
        "//rig/workloads",
        "//rig/workloads:stage",
    ],
)

rig_library(
    name = "crowd",
    deps = [
        ":ramp_up",
        ":watchdog",
        "//procarray",
        "//rig/base:cpus",
        "//rig/base:process",
        "//rig/engines:designs_of",
        "//rig/workloads",
        "//rig/workloads:worker",
    ],
)

rig_library(
    name = "launcher",
    visibility = ["//rig:__pkg__"],
    deps = [
        ":crowd",
        ":protocol",
        "//rig/results:codec",
    ],
)

rig_library(
    name = "emulator",
    visibility = [
        "//rig/sweep:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":protocol",
        "//rig/base:checksums",
        "//rig/base:cpus",
        "//rig/base:event_loop",
        "//rig/base:process",
        "//rig/engines:designs_of",
        "//rig/engines:engine",
        "//rig/results:codec",
        "//rig/workloads:stage",
    ],
)
