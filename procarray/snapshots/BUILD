load("//tools:rules.bzl", "rig_library")

package(default_visibility = [
    "//procarray:__subpackages__",
    "//tests:__subpackages__",
])

rig_library(
    name = "xid",
    deps = ["//procarray/shm:proc"],
)

rig_library(
    name = "snapshot",
    deps = [":xid"],
)

rig_library(
    name = "subtrans",
    deps = [":xid"],
)

rig_library(
    name = "proc_array",
    deps = [
        ":snapshot",
        ":subtrans",
    ],
)

# Every other file here is a design.
rig_library(
    name = "designs",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "proc_array.cc",
            "snapshot.cc",
            "subtrans.cc",
        ],
    ),
    hdrs = [
        "dense.h",
        "simd.h",
    ],
    deps = [":proc_array"],
)
