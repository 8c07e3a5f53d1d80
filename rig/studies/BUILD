load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "validate",
    exported = True,
    deps = [
        ":calibrate",
        "//rig/engines/table:engines",
        "//rig/scenario:load",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "topology",
    deps = [
        "//rig/base:cpus",
        "//rig/base:errors",
        "//rig/base:text",
        "//third_party:hwloc",
    ],
)

rig_library(
    name = "host_probes",
    deps = [
        "//procarray:shm/atomics",
        "//procarray:shm/host",
        "//rig/base:cpus",
        "//rig/results:statistics",
    ],
)

rig_library(
    name = "calibrate",
    exported = True,
    deps = [
        ":host_probes",
        ":topology",
        "//rig/base:units",
        "//rig/base:version",
        "//rig/measure:core_to_core",
        "//rig/scenario:machine_model",
    ],
)

rig_library(
    name = "conf_line",
    deps = [
        "//rig/base:text",
        "//rig/scenario:limits",
    ],
)

rig_library(
    name = "postgresql_conf",
    deps = [
        ":conf_line",
        "//rig/base:errors",
        "//rig/base:files",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "ask",
    exported = True,
    deps = [
        ":postgresql_conf",
        "//rig/base:units",
        "//rig/engines/postgres:survey",
        "//rig/engines/table:engines",
        "//rig/scenario:defaults",
        "//rig/scenario:scripts",
        "//rig/workloads:sql_text",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "advise",
    exported = True,
    deps = [
        "//rig/base:cpus",
        "//rig/base:units",
        "//rig/engines/table:engines",
        "//rig/scenario:load",
        "//third_party:fmt",
    ],
)
