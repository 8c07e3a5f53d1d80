load("//tools:rules.bzl", "rig_library")

package(default_visibility = [
    "//rig:__subpackages__",
    "//tests:__subpackages__",
])

rig_library(name = "clock")

rig_library(name = "errors")

rig_library(name = "text")

rig_library(
    name = "units",
    deps = ["//third_party:fmt"],
)

rig_library(
    name = "files",
    deps = [
        ":errors",
        ":text",
    ],
)

rig_library(
    name = "process",
    deps = [":files"],
)

rig_library(
    name = "event_loop",
    deps = [
        ":clock",
        ":errors",
        "//third_party:boost",
    ],
)

rig_library(
    name = "log",
    deps = [
        ":files",
        ":text",
        "//third_party:spdlog",
    ],
)

genrule(
    name = "revision",
    outs = ["revision.cc"],
    cmd = """
        revision=$$(sed -n 's/^STABLE_REVISION //p' bazel-out/stable-status.txt)
        echo "namespace rig { extern const char kRevision[] = \\"$${revision:-unknown}\\"; }" >$@
    """,
    stamp = 1,
)

rig_library(
    name = "version",
    srcs = [":revision"],
    hdrs = ["version.h"],
)

rig_library(
    name = "cpus",
    deps = [
        ":clock",
        ":files",
    ],
)

rig_library(
    name = "checksums",
    deps = [
        ":files",
        "//third_party:boost",
        "//third_party:fmt",
    ],
)
