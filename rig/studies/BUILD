load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "validate",
    exported = True,
    deps = [
        "//rig/engines/table:engines",
        "//rig/scenario:load",
        "//third_party:fmt",
    ],
)
