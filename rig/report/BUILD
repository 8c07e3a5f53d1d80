load("//tools:rules.bzl", "PROSE", "package_library")

package_library(
    copts = PROSE,
    joined = True,
)
