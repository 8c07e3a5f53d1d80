load("//tools:rules.bzl", "gtest", "in_units", "library")

package(default_testonly = True)

filegroup(
    name = "saved_runs",
    srcs = glob(["store/*/**"]),
    visibility = ["//tests:__subpackages__"],
)

KILLS = ["cli/kills_test.cc"]

CLI = glob(
    ["cli/*_test.cc"],
    exclude = KILLS,
) + ["studies/conf_test.cc"]

ENGINES = glob(["engines/*_test.cc"])

# Each has its files, its shards and its tags. The sandbox has no terminals, no perf, and no second
# user for a server.
PROGRAMS = {
    "cli": (CLI, 5, ["no-sandbox"]),
    "engines": (ENGINES, 7, ["no-sandbox"]),
    "kills": (KILLS, 1, ["no-sandbox", "random"]),
    "units": (glob(["**/*_test.cc"], exclude = CLI + ENGINES + KILLS), 1, []),
}

[(library(
    name = name,
    srcs = in_units(name, files),
    flavour = "test",
    tags = ["manual"],
    textual_hdrs = files + glob(["engines/*.h"]),
    deps = ["//tests/support"],
    alwayslink = True,
), gtest(
    name = name + "_test",
    timeout = "long",
    srcs = [],
    data = [":saved_runs", "//configs"] + (["//rig:connrig"] if tags else []),
    shard_count = shards,
    tags = tags,
    deps = [name],
)) for name, (files, shards, tags) in PROGRAMS.items()]
