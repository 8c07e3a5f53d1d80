load("//tools:rules.bzl", "rig_library")

package(default_visibility = [
    "//procarray:__subpackages__",
    "//tests:__subpackages__",
])

rig_library(name = "atomics")

rig_library(
    name = "segment",
    visibility = ["//:__subpackages__"],
    deps = [
        ":atomics",
        "//third_party:boost",
    ],
)

rig_library(
    name = "wakeup",
    visibility = ["//:__subpackages__"],
)

rig_library(name = "spinlock")

rig_library(
    name = "lwlock",
    deps = [
        ":atomics",
        ":spinlock",
        ":wakeup",
        "//procarray:counters",
    ],
)

rig_library(
    name = "hash_table",
    deps = [
        ":segment",
        ":spinlock",
    ],
)

rig_library(
    name = "proc",
    deps = [
        ":lwlock",
        ":segment",
        "//procarray:config",
    ],
)
