load("//tools:rules.bzl", "gtest")

gtest(
    name = "runtime_test",
    data = [
        "crew.c",
        "//rig:connrig",
    ],
    tags = ["no-sandbox"],
    deps = [
        "//tests/rig/simulator:machine",
        "//tests/support",
    ],
)

# It needs a server that `connrig build` has made: see ./dev traced.
gtest(
    name = "server_test",
    timeout = "eternal",
    data = glob(["counters/*"]) + ["//rig:connrig"],
    tags = [
        "external",
        "manual",
        "no-sandbox",
    ],
    deps = ["//tests/support"],
)
