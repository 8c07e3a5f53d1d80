load("//tools:rules.bzl", "rig_library")

rig_library(name = "protocol")

rig_library(
    name = "watchdog",
    deps = [
        "//rig/base:cpus",
        "//rig/measure:control_block",
    ],
)

rig_library(
    name = "ramp_up",
    deps = ["//procarray:backend"],
)

rig_library(
    name = "worker_pool",
    deps = [
        ":ramp_up",
        ":watchdog",
        "//rig/engines:emulated_config",
        "//rig/workloads",
    ],
)

rig_library(
    name = "launcher",
    exported = True,
    deps = [
        ":protocol",
        ":worker_pool",
        "//rig/results:codec",
    ],
)

rig_library(
    name = "emulator",
    exported = True,
    deps = [
        ":protocol",
        "//rig/base:checksums",
        "//rig/base:cpus",
        "//rig/base:event_loop",
        "//rig/engines:emulated_config",
        "//rig/engines:interleavable",
        "//rig/results:codec",
        "//rig/workloads",
    ],
)
