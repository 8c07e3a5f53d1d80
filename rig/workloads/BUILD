load("//tools:rules.bzl", "rig_library")

package(default_visibility = [
    "//rig/engines:__subpackages__",
    "//tests:__subpackages__",
])

# The launcher is static, and Debian has no static fmt.
STATIC_FMT = ["-DFMT_HEADER_ONLY"]

rig_library(
    name = "interface",
    hdrs = ["workloads.h"],
    deps = ["//rig/scenario"],
)

rig_library(
    name = "sql_plan",
    copts = STATIC_FMT,
)

rig_library(
    name = "pacer",
    deps = [
        "//rig/base:clock",
        "//rig/scenario:point",
    ],
)

rig_library(
    name = "stage",
    deps = [
        ":interface",
        "//procarray:counters",
        "//procarray:laps",
        "//procarray/shm:wakeup",
        "//rig/results:recorder",
    ],
)

rig_library(
    name = "meter",
    deps = [
        ":pacer",
        ":stage",
        "//procarray",
        "//procarray/shm:wakeup",
    ],
)

rig_library(
    name = "worker",
    deps = [
        ":meter",
        ":sql_plan",
    ],
)

# The table, and every other file here, each of which is a workload.
rig_library(
    name = "workloads",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "meter.cc",
            "pacer.cc",
            "sql_plan.cc",
            "stage.cc",
        ],
    ),
    hdrs = ["workloads.h"],
    copts = STATIC_FMT,
    visibility = [
        "//rig:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":worker",
        "//rig/base:process",
    ],
)
