load("//tools:rules.bzl", "rig_library")

# The launcher is static, and Debian has no static fmt.
STATIC_FMT = ["-DFMT_HEADER_ONLY"]

rig_library(
    name = "sql_plan",
    copts = STATIC_FMT,
    exported = True,
    deps = ["//rig/measure:schedule"],
)

rig_library(
    name = "pgbench_plan",
    exported = True,
    deps = [
        "//rig/base:clock",
        "//rig/scenario:scripts",
    ],
)

rig_library(
    name = "sql_text",
    exported = True,
    deps = ["//rig/base:text"],
)

# The table, and every other file here, each of which is a workload.
rig_library(
    name = "workloads",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "sql_plan.cc",
            "sql_text.cc",
        ],
    ),
    hdrs = [
        "drop.h",
        "recent_rows.h",
        "worker.h",
        "workloads.h",
    ],
    copts = STATIC_FMT,
    exported = True,
    deps = [
        ":pgbench_plan",
        ":sql_plan",
        ":sql_text",
        "//procarray:access/session",
        "//procarray:catalog/table_operations",
        "//procarray:child_list",
        "//rig/base:cpus",
        "//rig/base:process",
        "//rig/measure:meter",
    ],
)

# For the simulator, which compiles them a second time.
filegroup(
    name = "sources",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//rig/engines/simulator:__pkg__"],
)
