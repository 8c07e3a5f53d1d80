load("//tools:rules.bzl", "rig_library")

rig_library(
    name = "rough",
    deps = [
        "//rig/base:units",
        "//rig/results:statistics",
        "//rig/scenario:limits",
        "//third_party:fmt",
    ],
)

rig_library(
    name = "topics",
    deps = [
        ":rough",
        "//rig/results:advice",
    ],
)

rig_library(
    name = "first_screen",
    deps = [":topics"],
)

rig_library(
    name = "advice_report",
    exported = True,
    deps = [
        ":first_screen",
        "//rig/report:run_workbook",
    ],
)
