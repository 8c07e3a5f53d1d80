load("//tools:rules.bzl", "rig_library")

package(default_visibility = [
    "//procarray:__subpackages__",
    "//tests:__subpackages__",
])

rig_library(
    name = "descriptor",
    deps = [
        "//procarray/shm:hash_table",
        "//procarray/shm:proc",
    ],
)

rig_library(
    name = "strategy",
    deps = [":descriptor"],
)

rig_library(
    name = "buffer_pool",
    deps = [":strategy"],
)

rig_library(
    name = "buffer_drop",
    deps = [":buffer_pool"],
)

# Every other file here is a design.
rig_library(
    name = "designs",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "buffer_pool.cc",
            "strategy.cc",
        ],
    ),
    hdrs = ["batched.h"],
    deps = [":buffer_drop"],
)
