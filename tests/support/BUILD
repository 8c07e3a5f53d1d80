load("//tools:rules.bzl", "rig_library")

package(
    default_testonly = True,
    default_visibility = ["//tests:__subpackages__"],
)

rig_library(
    name = "crew",
    deps = ["//procarray/shm:segment"],
)

rig_library(
    name = "configs",
    deps = [
        "//procarray",
        "//procarray/snapshots:designs",
    ],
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
        "//rig/results:recorder",
        "//rig/scenario:load",
        "//rig/workloads",
    ],
)
