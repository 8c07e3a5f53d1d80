load("//tools:rules.bzl", "rig_library")

# The launcher is static, and Debian has no static fmt.
STATIC_FMT = ["-DFMT_HEADER_ONLY"]

rig_library(
    name = "sql_plan",
    copts = STATIC_FMT,
    exported = True,
    deps = ["//rig/measure:schedule"],
)

# The table, and every other file here, each of which is a workload.
rig_library(
    name = "workloads",
    srcs = glob(
        ["*.cc"],
        exclude = ["sql_plan.cc"],
    ),
    hdrs = [
        "worker.h",
        "workloads.h",
    ],
    copts = STATIC_FMT,
    exported = True,
    deps = [
        ":sql_plan",
        "//procarray:child_list",
        "//rig/base:process",
        "//rig/measure:meter",
    ],
)
