load("//tools:rules.bzl", "rig_library")

package(default_visibility = [
    "//procarray:__subpackages__",
    "//tests:__subpackages__",
])

# The emulator, for any program: include procarray/backend.h and procarray/releases.h.
rig_library(
    name = "procarray",
    visibility = ["//visibility:public"],
    deps = [
        ":backend",
        ":child_list",
        ":releases",
    ],
)

rig_library(name = "config")

rig_library(
    name = "counters",
    visibility = ["//:__subpackages__"],
)

rig_library(
    name = "laps",
    visibility = ["//:__subpackages__"],
)

rig_library(
    name = "releases",
    deps = [":config"],
)

rig_library(
    name = "child_list",
    deps = [
        ":config",
        ":counters",
        "//procarray/shm:atomics",
    ],
)

rig_library(
    name = "designs",
    deps = [
        "//procarray/buffers:designs",
        "//procarray/catalog:designs",
        "//procarray/snapshots:designs",
    ],
)

rig_library(
    name = "cluster",
    deps = [
        ":designs",
        "//procarray/catalog:operations",
    ],
)

rig_library(
    name = "backend",
    deps = [
        ":cluster",
        ":laps",
        "//procarray/catalog:catalog_access",
    ],
)
