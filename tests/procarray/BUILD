load("//tools:rules.bzl", "rig_library", "rig_test")

# Tests with the tag "threads" also run under --config=tsan.
[
    rig_test(
        name = name,
        env = {"RC_PARAMS": "seed=2013 max_success=40"},
        tags = ["threads"],
        deps = [
            ":checkers",
            "//tests/support:design_test",
            "//third_party:rapidcheck",
        ],
    )
    for name in [
        "access/session_test",
        "buffers/buffer_drop_test",
        "catalog/catalog_test",
        "checkers/concurrency_test",
        "options_test",
        "shm/lwlock_test",
        "snapshots/model_test",
        "snapshots/proc_array_test",
    ]
]

rig_test(
    name = "checkers/broken_designs_test",
    deps = [
        ":checkers",
        "//procarray:buffers/designs",
        "//procarray:snapshots/designs",
        "//tests/support:design_test",
    ],
)

rig_test(
    name = "released_headers_test",
    deps = ["//procarray"],
)

rig_library(
    name = "checkers",
    testonly = True,
    srcs = [
        "checkers/catalog.cc",
        "checkers/pool.cc",
        "checkers/snapshots.cc",
    ],
    hdrs = ["checkers/checkers.h"],
    deps = [
        "//procarray",
        "//tests/support:crew",
    ],
)
