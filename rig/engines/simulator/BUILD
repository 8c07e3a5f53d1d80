load("//tools:rules.bzl", "rig_library")

# The designs and the workloads once more, with a call to the model before each access.
rig_library(
    name = "traced",
    srcs = [
        "hot_lines.cc",
        "simulation.cc",
        "//procarray:sources",
        "//rig/engines:sources",
        "//rig/measure:sources",
        "//rig/workloads:sources",
    ],
    hdrs = [
        "hot_lines.h",
        "simulated_config.h",
        "simulation.h",
    ],
    flavour = "traced",
    deps = [
        ":prelude",
        ":stand_ins",
        ":stopwatch",
        "//rig/base:cpus",
        "//rig/base:process",
        "//rig/engines/simulator/model:hooks",
        "//rig/results:histogram",
        "//rig/results:samples",
        "//rig/scenario:limits",
        "//rig/scenario:scripts",
        "//third_party:fmt",
    ],
)

rig_library(name = "prelude")

exports_files(
    ["prelude.h"],
    visibility = ["//tools:__pkg__"],
)

rig_library(
    name = "stand_ins",
    deps = [
        "//procarray:headers",
        "//rig/base:clock",
        "//rig/engines/simulator/model:computer",
        "//rig/measure:headers",
    ],
)

rig_library(
    name = "stopwatch",
    deps = ["//rig/scenario:point"],
)

rig_library(
    name = "main",
    exported = True,
    deps = [
        ":traced",
        "//rig/results:codec",
    ],
)

rig_library(
    name = "simulator",
    srcs = ["simulator.cc"],
    hdrs = [
        "simulated_config.h",
        "simulator.h",
    ],
    exported = True,
    deps = [
        ":stopwatch",
        "//rig/base:checksums",
        "//rig/engines:answers",
        "//rig/engines:emulated_config",
        "//rig/engines:engine",
        "//rig/engines/simulator/model:hardware",
        "//rig/results:codec",
        "//rig/workloads",
    ],
)
