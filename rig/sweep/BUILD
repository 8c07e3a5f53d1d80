load("//tools:rules.bzl", "rig_library")

package(default_visibility = ["//tests:__subpackages__"])

rig_library(
    name = "machine",
    deps = [
        "//rig/base:cpus",
        "//rig/results:samples",
    ],
)

rig_library(
    name = "plan",
    deps = [
        ":machine",
        "//rig/base:units",
        "//rig/engines:engine",
        "//rig/workloads",
    ],
)

rig_library(
    name = "progress",
    deps = [
        "//rig/base:clock",
        "//rig/base:log",
    ],
)

rig_library(
    name = "scout",
    deps = [
        "//rig/base:cpus",
        "//rig/base:event_loop",
        "//rig/results:recorder",
    ],
)

rig_library(
    name = "core_distance",
    linkopts = ["-pthread"],
    deps = [
        "//rig/base:cpus",
        "//rig/scenario:point",
    ],
)

rig_library(
    name = "attempt",
    deps = [
        ":core_distance",
        ":plan",
        ":scout",
    ],
)

rig_library(
    name = "perf_output",
    deps = ["//rig/results:samples"],
)

rig_library(
    name = "perf",
    deps = [
        ":perf_output",
        "//rig/base:event_loop",
        "//rig/base:process",
        "//rig/engines:engine",
    ],
)

rig_library(
    name = "sweep",
    visibility = [
        "//rig/cli:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":attempt",
        ":perf",
        ":plan",
        ":progress",
        ":scout",
        "//rig/base:version",
        "//rig/engines/emulator",
        "//rig/engines/postgres",
        "//rig/results:store",
    ],
)
