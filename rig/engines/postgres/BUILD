load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "connection",
    deps = [
        "//rig/base:event_loop",
        "//rig/base:text",
        "//third_party:libpq",
    ],
)

rig_library(
    name = "guardian",
    deps = [
        "//rig/base:event_loop",
        "//rig/base:process",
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
        ":connection",
        ":installation",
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
        "//rig/workloads",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "real_trial",
    deps = [
        ":client",
        "//rig/base:cpus",
        "//rig/engines:interleavable",
        "//rig/workloads",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "postgres",
    exported = True,
    deps = [
        ":real_trial",
        ":unsupported",
        "//rig/base:checksums",
        "//third_party:fmt",
    ],
)
