load("//tools:rules.bzl", "rig_test")

rig_test(
    name = "fuzz_test",
    data = [
        "//configs",
        "//tests/rig:format1",
    ],
    deps = [
        "//rig/engines/table:engines",
        "//rig/report:formats",
        "//rig/report:run_workbook",
        "//rig/report/advice:advice_report",
        "//rig/results:reader",
        "//rig/scenario:load",
        "//rig/scenario:parse",
        "//rig/studies:postgresql_conf",
        "//tests/support:synthetic_advice",
    ],
)
