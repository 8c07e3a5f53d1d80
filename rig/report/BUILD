load("//tools:rules.bzl", "rig_library")

package(default_visibility = [
    "//rig/cli:__pkg__",
    "//tests:__subpackages__",
])

# Formats, which know nothing of runs.

rig_library(
    name = "document",
    deps = [
        "//rig/base:units",
        "//rig/results:samples",
        "//rig/results:statistics",
    ],
)

rig_library(
    name = "svg",
    visibility = ["//visibility:private"],
    deps = [":document"],
)

rig_library(
    name = "formats",
    srcs = [
        "html.cc",
        "markdown.cc",
        "plain_text.cc",
    ],
    hdrs = ["formats.h"],
    deps = [":svg"],
)

rig_library(
    name = "sheet",
    deps = [
        "//rig/base:text",
        "//third_party:fmt",
        "//third_party:json",
    ],
)

# Contents.

rig_library(
    name = "phrases",
    deps = [
        ":document",
        "//rig/results:summary",
    ],
)

rig_library(
    name = "sentences",
    deps = [
        ":phrases",
        ":qualifiers",
    ],
)

rig_library(
    name = "qualifiers",
    deps = [
        "//rig/base:units",
        "//rig/results:summary",
    ],
)

rig_library(
    name = "charts",
    deps = [":phrases"],
)

rig_library(
    name = "change_table",
    deps = [":phrases"],
)

rig_library(
    name = "sections",
    srcs = [
        "caveats.cc",
        "findings.cc",
        "measurements.cc",
        "profiles.cc",
        "published.cc",
        "run_report.cc",
        "variants.cc",
        "what_ran.cc",
    ],
    hdrs = ["sections.h"],
    deps = [
        ":change_table",
        ":charts",
        ":qualifiers",
        ":sentences",
        "//procarray:laps",
        "//rig/scenario:write",
    ],
)

rig_library(
    name = "run_workbook",
    deps = [
        ":sections",
        ":sheet",
        "//procarray:counters",
    ],
)

rig_library(
    name = "other_reports",
    srcs = [
        "comparison_report.cc",
        "fidelity_report.cc",
    ],
    hdrs = ["other_reports.h"],
    deps = [
        ":run_workbook",
        "//rig/results:comparison",
        "//rig/results:fidelity",
    ],
)
