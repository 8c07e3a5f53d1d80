alias(
    name = "connrig",
    actual = "//rig:connrig",
    visibility = ["//visibility:public"],
)
