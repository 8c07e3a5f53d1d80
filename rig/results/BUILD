load("//tools:rules.bzl", "rig_library")

package(default_visibility = [
    "//rig:__subpackages__",
    "//tests:__subpackages__",
])

rig_library(
    name = "samples",
    deps = [
        "//rig/base:clock",
        "//rig/scenario",
    ],
)

rig_library(
    name = "histogram",
    deps = ["//third_party:boost"],
)

rig_library(
    name = "recorder",
    deps = [
        ":histogram",
        ":samples",
    ],
)

rig_library(
    name = "codec",
    deps = [
        ":samples",
        "//rig/base:errors",
        "//third_party:json",
    ],
)

rig_library(
    name = "reader",
    deps = [
        ":codec",
        ":histogram",
    ],
)

rig_library(
    name = "store",
    deps = [
        ":reader",
        "//rig/base:files",
    ],
)

rig_library(
    name = "statistics",
    deps = ["//third_party:boost"],
)

rig_library(
    name = "line",
    deps = [":statistics"],
)

rig_library(
    name = "row",
    deps = [
        ":samples",
        ":statistics",
    ],
)

rig_library(
    name = "summary",
    srcs = [
        "builds.cc",
        "builds.h",
        "rows.cc",
        "summary.cc",
    ],
    hdrs = [
        "rows.h",
        "summary.h",
    ],
    deps = [
        ":histogram",
        ":line",
        ":row",
        "//rig/workloads",
    ],
)

rig_library(
    name = "comparison",
    deps = [
        ":summary",
        "//rig/base:errors",
    ],
)

rig_library(
    name = "fidelity",
    deps = [":summary"],
)
