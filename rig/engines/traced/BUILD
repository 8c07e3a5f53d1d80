load("//tools:rules.bzl", "package_library", "preloaded_library")

package(default_visibility = ["//visibility:public"])

package_library(
    exclude = [
        "client/*",
        "runtime/*",
    ],
    joined = True,
)

# With its own copy of the model, which must have no sanitizer either.
preloaded_library(
    name = "libconnrig-runtime.so",
    srcs = glob(["runtime/*.cc"]) + [
        "//rig/machine/model:sources",
        "control.h",
    ] + glob(["runtime/*.h"]),
    linkopts = [
        
        "-Wl,--version-script=$(location runtime/exports.lds)",
        "-lboost_context",
    ],
    deps = [
        "runtime/exports.lds",
        "//rig/machine",
    ],
)

preloaded_library(
    name = "libconnrig-client.so",
    srcs = [
        "client/clock.cc",
        "control.h",
    ],
    deps = ["//rig/machine/model"],
)

filegroup(
    name = "files",
    srcs = glob(["toolchain/**"]) + [
        ":libconnrig-client.so",
        ":libconnrig-runtime.so",
    ],
)
