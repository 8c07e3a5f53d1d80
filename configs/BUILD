filegroup(
    name = "configs",
    srcs = glob(["**/*.toml"]),
    visibility = [
        "//rig:__pkg__",
        "//tests:__subpackages__",
    ],
)
