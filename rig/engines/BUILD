load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "engine",
    exported = True,
    deps = ["//rig/results:samples"],
)

rig_library(
    name = "interleavable",
    exported = True,
    deps = [":engine"],
)

rig_library(
    name = "emulated_config",
    exported = True,
    deps = [
        "//procarray:releases",
        "//rig/results:samples",
    ],
)
