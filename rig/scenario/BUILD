load("//tools:rules.bzl", "rig_library")

package(default_visibility = ["//tests:__subpackages__"])

# The plain values that later stages take.

rig_library(
    name = "point",
    visibility = [
        "//rig:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = ["//rig/base:text"],
)

rig_library(
    name = "scenario",
    hdrs = [
        "key.h",
        "limits.h",
        "published.h",
        "scenario.h",
    ],
    visibility = [
        "//rig:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [":point"],
)

# How they are read.

rig_library(
    name = "parse",
    deps = [
        ":scenario",
        "//rig/base:errors",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "dsn",
    deps = [
        "//rig/base:errors",
        "//rig/base:text",
        "//third_party:libpq",
    ],
)

rig_library(
    name = "toml_file",
    srcs = [
        "toml_file.cc",
        "toml_library.h",
    ],
    hdrs = ["toml_file.h"],
    deps = [
        ":parse",
        "//third_party:toml",
    ],
)

rig_library(
    name = "write",
    visibility = [
        "//rig/cli:__pkg__",
        "//rig/report:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [":toml_file"],
)

rig_library(
    name = "schema",
    visibility = [
        "//rig/cli:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":scenario",
        "//procarray",
        "//rig/base:errors",
        "//rig/workloads",
    ],
)

rig_library(
    name = "draft",
    deps = [
        ":parse",
        ":schema",
    ],
)

rig_library(
    name = "load",
    srcs = [
        "load.cc",
        "published.cc",
    ],
    hdrs = ["load.h"],
    visibility = [
        "//rig/cli:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":draft",
        ":dsn",
        ":toml_file",
        "//rig/base:files",
    ],
)
