load("//tools:rules.bzl", "rig_library")

package(default_testonly = True)

rig_library(
    name = "crew",
    deps = ["//procarray:shm/segment"],
)

rig_library(
    name = "configs",
    deps = ["//procarray"],
)

rig_library(
    name = "design_test",
    deps = [
        ":configs",
        ":crew",
        "//third_party:gtest",
    ],
)

rig_library(
    name = "connrig",
    copts = ["-O0"],
    data = ["//rig:connrig"],
    deps = [
        ":crew",
        "//rig/base:clock",
        "//rig/base:process",
        "//third_party:gtest",
    ],
)

rig_library(
    name = "synthetic",
    deps = [
        "//rig/engines/table:engines",
        "//rig/measure:recorder",
        "//rig/scenario:load",
    ],
)
