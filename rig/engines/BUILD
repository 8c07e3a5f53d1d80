load("//tools:rules.bzl", "rig_library")

package(default_visibility = [
    "//rig/cli:__pkg__",
    "//rig/engines:__subpackages__",
    "//rig/sweep:__pkg__",
    "//tests:__subpackages__",
])

rig_library(
    name = "engine",
    deps = ["//rig/results:samples"],
)

rig_library(
    name = "designs_of",
    deps = [
        "//procarray",
        "//rig/results:samples",
        "//rig/workloads",
    ],
)
