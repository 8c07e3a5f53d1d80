load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "remedies",
    deps = ["//rig/base:text"],
)

rig_library(
    name = "address",
    deps = [
        ":remedies",
        "//rig/base:event_loop",
        "//third_party:libpq",
    ],
)

rig_library(
    name = "connection",
    deps = [
        ":address",
        "//third_party:libpq",
    ],
)

rig_library(
    name = "manners",
    deps = [
        ":connection",
        ":slots",
        "//rig/base:units",
        "//rig/scenario:limits",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "slots",
    deps = ["//rig/scenario:point"],
)

rig_library(
    name = "scratch",
    deps = [
        "//rig/base:files",
        "//rig/base:log",
    ],
)

rig_library(
    name = "guardian",
    deps = [
        ":scratch",
        "//rig/base:child",
    ],
)

rig_library(
    name = "installation",
    deps = [":guardian"],
)

rig_library(
    name = "server",
    srcs = [
        "existing.cc",
        "throwaway.cc",
    ],
    hdrs = ["server.h"],
    deps = [
        ":installation",
        ":manners",
        "//rig/base:log",
        "//rig/results:samples",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "client",
    deps = [
        ":server",
        "//rig/measure:operation_log",
        "//rig/workloads:sql_plan",
    ],
)

rig_library(
    name = "unsupported",
    deps = [
        ":connection",
        "//procarray:releases",
        "//rig/scenario:sizes",
        "//rig/workloads",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "client_thread",
    deps = [
        ":client",
    ],
)

rig_library(
    name = "admin",
    deps = [
        ":server",
        "//rig/workloads:sql_plan",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "real_group",
    deps = [
        ":admin",
        "//rig/base:cpus",
        "//rig/measure:schedule",
    ],
)

rig_library(
    name = "client_group",
    deps = [
        ":client_thread",
        ":real_group",
        "//rig/workloads",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "crowd",
    deps = [
        ":client_group",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "pgbench",
    deps = [
        ":connection",
        ":installation",
        "//rig/workloads",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "pgbench_log",
    deps = [
        "//rig/base:errors",
        "//rig/base:text",
        "//rig/measure:schedule",
    ],
)

rig_library(
    name = "pgbench_group",
    deps = [
        ":pgbench",
        ":pgbench_log",
        ":real_group",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "tables",
    deps = [
        ":admin",
        ":pgbench",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "wait_sampler",
    deps = [
        ":real_group",
    ],
)

rig_library(
    name = "replay_watch",
    deps = [
        ":admin",
        "//rig/base:cpus",
        "//rig/measure:operation_log",
    ],
)

rig_library(
    name = "real_trial",
    deps = [
        ":crowd",
        ":pgbench_group",
        ":replay_watch",
        ":wait_sampler",
        "//rig/engines:interleavable",
    ],
)

rig_library(
    name = "appetite",
    deps = [
        ":tables",
        "//rig/base:cpus",
        "//rig/engines:emulated_config",
        "//rig/engines:engine",
    ],
)

rig_library(
    name = "postgres",
    exported = True,
    deps = [
        ":appetite",
        ":real_trial",
        ":unsupported",
        "//rig/base:checksums",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "survey",
    exported = True,
    deps = [
        ":connection",
        "//rig/scenario:dsn",
    ],
)
