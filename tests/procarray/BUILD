load("//tools:rules.bzl", "gtest", "in_units", "library")

package(default_testonly = True)

BROKEN = "check/broken_designs_test"

FILES = glob(
    ["**/*_test.cc"],
    exclude = [BROKEN + ".cc"],
)

# A design from another workspace gets these too: see rig/defs.bzl.
library(
    name = "design_tests",
    srcs = in_units("design_tests", FILES),
    flavour = "test",
    textual_hdrs = FILES,
    deps = ["//tests/support:designs"],
    alwayslink = True,
)

gtest(
    name = "designs_test",
    srcs = [],
    shard_count = 2,
    tags = ["threads"],  # so it also runs under --config=tsan
    deps = [":design_tests"],
)

gtest(
    name = BROKEN,
    deps = ["//tests/support:designs"],
)
