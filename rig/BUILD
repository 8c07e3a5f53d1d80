load("//tools:rules.bzl", "copy_files", "rig_binary")

# The program finds its launcher and the shipped scenarios beside itself.
rig_binary(
    name = "connrig",
    data = [
        ":scenarios",
        ":connrig-launcher",
    ],
    visibility = ["//visibility:public"],
    deps = ["//rig/cli:main"],
)

rig_binary(
    name = "connrig-launcher",
    visibility = ["//tests:__subpackages__"],
    deps = ["//rig/engines/emulator:launcher"],
)

copy_files(
    name = "scenarios",
    srcs = ["//configs"],
)
