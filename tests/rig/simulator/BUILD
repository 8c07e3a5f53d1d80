load("//tools:rules.bzl", "rig_library", "rig_test")

rig_library(
    name = "machine",
    testonly = True,
    deps = ["//rig/engines/simulator/model:computer"],
)

rig_test(
    name = "directory_test",
    deps = [":machine"],
)

rig_test(
    name = "model_test",
    deps = [":machine"],
)

rig_test(
    name = "traced_test",
    deps = [
        ":machine",
        "//rig/engines/simulator:traced",
    ],
)

filegroup(
    name = "traced_archive",
    srcs = ["//rig/engines/simulator:traced"],
)

rig_test(
    name = "doors_test",
    data = [":traced_archive"],
    deps = ["//rig/base:child"],
)

rig_test(
    name = "machine_test",
    data = ["//configs"],
    deps = [
        "//rig/base:files",
        "//rig/studies:calibrate",
    ],
)

rig_test(
    name = "verdict_test",
    deps = [
        "//rig/report:sentences",
        "//tests/support:synthetic",
    ],
)

rig_test(
    name = "program_test",
    timeout = "long",
    tags = [
        "exclusive",  # calibrate refuses a busy host
        "no-sandbox",
    ],
    deps = [
        "//rig/base:cpus",
        "//tests/support:connrig",
    ],
)

rig_test(
    name = "stopwatch_test",
    deps = ["//rig/engines/simulator:stopwatch"],
)
