load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "engines",
    exported = True,
    deps = [
        "//rig/engines/emulator",
        "//rig/engines/postgres",
        "//rig/engines/simulator",
        "//rig/scenario:schema",
    ],
)
