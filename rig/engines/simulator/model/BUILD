load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "hardware",
    exported = True,
    deps = ["//rig/scenario:machine_model"],
)

rig_library(name = "zeroed_memory")

rig_library(
    name = "directory",
    deps = [
        ":hardware",
        ":zeroed_memory",
    ],
)

rig_library(
    name = "agenda",
    deps = [":hardware"],
)

rig_library(
    name = "scheduler",
    deps = [
        ":agenda",
        "//procarray:counters",
        "//third_party:boost_context",
    ],
)

rig_library(
    name = "traffic",
    deps = [":directory"],
)

rig_library(
    name = "memory",
    deps = [
        ":scheduler",
        ":traffic",
    ],
)

rig_library(
    name = "computer",
    exported = True,
    deps = [
        ":memory",
        "//procarray:shm/region",
    ],
)

rig_library(name = "define_hooks")

rig_library(
    name = "hooks",
    copts = ["-fomit-frame-pointer"],
    exported = True,
    deps = [
        ":computer",
        ":define_hooks",
    ],
)
