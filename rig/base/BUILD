load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "clock",
    exported = True,
)

rig_library(
    name = "errors",
    exported = True,
)

rig_library(
    name = "text",
    exported = True,
    deps = ["//third_party:boost"],
)

rig_library(
    name = "units",
    exported = True,
    deps = ["//third_party:fmt"],
)

rig_library(
    name = "version",
    srcs = [":revision"],
    hdrs = ["version.h"],
    exported = True,
)

rig_library(
    name = "event_loop",
    exported = True,
    deps = [
        ":clock",
        ":errors",
        "//third_party:boost",
    ],
)

rig_library(
    name = "files",
    exported = True,
    deps = [
        ":errors",
        ":text",
    ],
)

rig_library(
    name = "checksums",
    exported = True,
    deps = [
        ":files",
        "//third_party:fmt",
        "//third_party:zlib",
    ],
)

rig_library(
    name = "log",
    exported = True,
    deps = [
        ":files",
        "//third_party:spdlog",
    ],
)

rig_library(
    name = "process",
    exported = True,
    deps = [":files"],
)

rig_library(
    name = "child",
    exported = True,
    deps = [
        ":event_loop",
        ":process",
    ],
)

rig_library(
    name = "cpus",
    exported = True,
    deps = [
        ":clock",
        ":files",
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
