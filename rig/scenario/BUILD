load("//tools:rules.bzl", "rig_library")

rig_library(name = "key")

rig_library(name = "question")

rig_library(
    name = "limits",
    exported = True,
)

rig_library(
    name = "settings",
    deps = ["//rig/base:text"],
)

rig_library(
    name = "workload",
    deps = [
        ":key",
        "//rig/base:clock",
    ],
)

rig_library(
    name = "dsn",
    exported = True,
    deps = [
        "//rig/base:errors",
        "//rig/base:text",
        "//third_party:libpq",
    ],
)

rig_library(
    name = "published",
    deps = [":settings"],
)

rig_library(
    name = "parse",
    exported = True,
    deps = [
        ":key",
        ":limits",
        ":settings",
        "//rig/base:errors",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "point",
    exported = True,
    deps = [
        ":settings",
        ":workload",
        "//rig/base:clock",
    ],
)

rig_library(
    name = "toml_file",
    srcs = ["toml_file.cc"],
    hdrs = [
        "toml_file.h",
        "toml_library.h",
    ],
    deps = [
        ":parse",
        "//third_party:fmt",
        "//third_party:toml",
    ],
)

rig_library(
    name = "scenario",
    exported = True,
    deps = [
        ":point",
        ":published",
        ":question",
    ],
)

rig_library(
    name = "write",
    exported = True,
    deps = [
        ":scenario",
        ":toml_file",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "schema",
    exported = True,
    deps = [
        ":limits",
        ":settings",
        ":workload",
        "//procarray:releases",
        "//rig/base:clock",
        "//rig/base:errors",
    ],
)

rig_library(
    name = "defaults",
    exported = True,
    deps = [
        ":parse",
        ":scenario",
        ":schema",
    ],
)

rig_library(
    name = "draft",
    deps = [
        ":defaults",
        ":parse",
        ":scenario",
        ":schema",
        ":sizes",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "sizes",
    exported = True,
    deps = [
        ":point",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "load",
    srcs = [
        "load.cc",
        "load_published.cc",
    ],
    hdrs = ["load.h"],
    exported = True,
    deps = [
        ":draft",
        ":dsn",
        ":machine_model",
        ":scripts",
        ":toml_file",
        "//rig/base:files",
    ],
)

rig_library(
    name = "scripts",
    exported = True,
    deps = [
        ":limits",
        ":settings",
        "//rig/base:files",
    ],
)

rig_library(
    name = "machine_model",
    exported = True,
    deps = [":toml_file"],
)
