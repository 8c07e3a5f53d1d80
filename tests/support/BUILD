load("//tools:rules.bzl", "rig_library")

package(default_testonly = True)

# Whoever uses it brings a Segment, either the real one or a stand-in.
rig_library(name = "shared")

rig_library(
    name = "crew",
    deps = [
        ":shared",
        "//procarray:shm/segment",
    ],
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
    flavour = "test",
    data = ["//rig:connrig"],
    deps = [
        ":crew",
        "//rig/base:clock",
        "//rig/base:child",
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

rig_library(
    name = "synthetic_advice",
    deps = [
        ":synthetic",
        "//rig/engines/postgres",
        "//rig/studies:advise",
    ],
)
