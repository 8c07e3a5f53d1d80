load("//tools:rules.bzl", "gtest")

package(default_testonly = True)

cc_library(
    name = "machine",
    hdrs = ["machine.h"],
    visibility = ["//tests:__subpackages__"],
)

[gtest(
    name = name,
    data = ["//configs"],
    deps = [":machine", "//rig/engines/simulator:traced" if name == "traced_test" else "//tests/support"],
) for name in [
    "directory_test",
    "machine_test",
    "model_test",
    "stopwatch_test",
    "traced_test",
    "verdict_test",
]]

filegroup(
    name = "traced_archive",
    srcs = [
        "//procarray:traced",
        "//rig/engines/simulator:traced",
    ],
)

gtest(
    name = "doors_test",
    data = [":traced_archive"],
    deps = ["//rig/base"],
)

gtest(
    name = "program_test",
    timeout = "long",
    data = ["//rig:connrig"],
    tags = [
        "exclusive",  # calibrate refuses a busy host
        "no-sandbox",
    ],
    deps = ["//tests/support"],
)
