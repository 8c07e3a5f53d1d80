load("//tools:rules.bzl", "package_library")

package_library(untraced = [
    "*sql*.cc",
    "pgbench.cc",
    "setup.cc",
])
