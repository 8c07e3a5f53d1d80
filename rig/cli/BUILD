load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "options",
    hdrs = ["commands.h"],
    deps = ["//rig/scenario:load"],
)

rig_library(
    name = "output",
    deps = [
        "//rig/base:log",
        "//rig/report:formats",
        "//rig/report:run_workbook",
    ],
)

rig_library(
    name = "execution",
    deps = [
        ":options",
        ":output",
        "//rig/engines:designs_of",
        "//rig/sweep",
    ],
)

rig_library(
    name = "commands",
    srcs = [
        "commands.cc",
        "list.cc",
        "validate.cc",
    ],
    deps = [
        ":execution",
        "//rig/engines/postgres",
        "//rig/report:other_reports",
        "//rig/scenario:schema",
    ],
)

rig_library(
    name = "main",
    # The parser is slow to optimise, and runs once.
    copts = ["-O0"],
    visibility = ["//rig:__pkg__"],
    deps = [
        ":commands",
        "//third_party:cli11",
    ],
)
