load("//tools:rules.bzl", "rig_binary")

# Manual, since ./dev bench builds them, and a static program cannot have a sanitizer.
rig_binary(
    name = "bench",
    srcs = [
        "advise.cc",
        "bench.cc",
        "bench.h",
        "busy.cc",
        "clients.cc",
        "designs.cc",
        "next.cc",
        "rig.cc",
        "simulator.cc",
    ],
    data = [
        ":bare_fork",
        "//rig:connrig",
    ],
    tags = ["manual"],
    deps = [
        "//procarray",
        "//rig/base:cpus",
        "//rig/base:child",
        "//rig/base:units",
        "//rig/engines/postgres",
        "//rig/engines/table:engines",
        "//rig/report/advice:topics",
        "//rig/results:ranges",
        "//rig/results:store",
        "//rig/results:summary",
        "//rig/scenario:load",
    ],
)

# Static, like the launcher that it is compared with.
rig_binary(
    name = "bare_fork",
    srcs = ["bare_fork.cc"],
    linkopts = [
        "-static",
        "-no-pie",
    ],
    tags = ["manual"],
)
