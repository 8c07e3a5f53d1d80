load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "connection",
    visibility = ["//tests:__subpackages__"],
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
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":connection",
        ":installation",
        "//rig/base:log",
        "//rig/results:samples",
        "//rig/workloads",
    ],
)

rig_library(
    name = "client",
    deps = [
        ":server",
        "//rig/results:recorder",
        "//rig/workloads:pacer",
        "//rig/workloads:sql_plan",
    ],
)

rig_library(
    name = "real_trial",
    deps = [
        ":client",
        "//rig/base:cpus",
        "//rig/engines:engine",
    ],
)

rig_library(
    name = "postgres",
    visibility = [
        "//rig/cli:__pkg__",
        "//rig/sweep:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":real_trial",
        "//rig/base:checksums",
        "//rig/engines:designs_of",
    ],
)
