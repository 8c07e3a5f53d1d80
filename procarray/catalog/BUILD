load("//tools:rules.bzl", "rig_library")

package(default_visibility = [
    "//procarray:__subpackages__",
    "//tests:__subpackages__",
])

rig_library(
    name = "invalidation_queue",
    deps = ["//procarray/shm:proc"],
)

rig_library(
    name = "relation_locks",
    deps = [
        "//procarray/shm:hash_table",
        "//procarray/shm:proc",
    ],
)

rig_library(
    name = "operations",
    deps = ["//procarray:config"],
)

rig_library(
    name = "catalog_access",
    deps = [
        ":invalidation_queue",
        ":operations",
        "//procarray/snapshots:proc_array",
    ],
)

# Every other file here is a design.
rig_library(
    name = "designs",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "catalog_access.cc",
            "operations.cc",
            "relation_locks.cc",
        ],
    ),
    hdrs = ["fast_path.h"],
    deps = [
        ":invalidation_queue",
        ":relation_locks",
    ],
)
