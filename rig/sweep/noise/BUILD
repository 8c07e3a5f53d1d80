load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "core_distance",
    exported = True,
    deps = [
        "//rig/measure:core_to_core",
        "//rig/results:samples",
        "//rig/scenario:machine_model",
        "//rig/base:cpus",
        "//rig/scenario:point",
    ],
)

rig_library(
    name = "cpu_picker",
    deps = [
        "//rig/base:cpus",
        "//rig/base:event_loop",
        "//rig/measure:reference_loop",
        "//rig/results:samples",
    ],
)

rig_library(
    name = "turns",
    exported = True,
    deps = [
        ":core_distance",
        ":cpu_picker",
        "//rig/engines:interleavable",
    ],
)
