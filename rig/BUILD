load("//tools:rules.bzl", "copy_files", "rig_binary")

# The program finds its launcher, its simulator and the shipped scenarios beside itself.
rig_binary(
    name = "connrig",
    data = [
        ":scenarios",
        ":connrig-launcher",
        ":connrig-simulator",
    ],
    visibility = ["//visibility:public"],
    deps = ["//rig/cli:main"],
)

# Static, since every fork copies each library's mappings, and every exit tears them down.
rig_binary(
    name = "connrig-launcher",
    additional_linker_inputs = ["//rig/engines/emulator:idle_path.txt"],
    linkopts = select({
        "//tools:asan": [],
        "//tools:tsan": [],
        "//conditions:default": [
            "-static",
            "-no-pie",
            "-Wl,-z,norelro",
            "-fuse-ld=gold",
            "-Wl,--section-ordering-file=$(location //rig/engines/emulator:idle_path.txt)",
        ],
    }),
    visibility = ["//tests:__subpackages__"],
    deps = ["//rig/engines/emulator:launcher"],
)

rig_binary(
    name = "connrig-simulator",
    visibility = ["//tests:__subpackages__"],
    deps = ["//rig/engines/simulator:main"],
)

copy_files(
    name = "scenarios",
    srcs = ["//configs"],
)
