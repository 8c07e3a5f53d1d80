workspace(name = "connrig")

# Bazel would download these. Local stand-ins let the project build without a network.
local_repository(
    name = "rules_cc",
    path = "third_party/rules_cc",
)

local_repository(
    name = "rules_java",
    path = "third_party/rules_java",
)

local_repository(
    name = "remote_coverage_tools",
    path = "third_party/remote_coverage_tools",
)
