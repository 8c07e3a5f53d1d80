filegroup(
    name = "configs",
    srcs = glob(["**/*.toml"]),
    visibility = ["//rig:__pkg__"],
)
