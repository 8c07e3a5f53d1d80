load(":precompiled.bzl", "precompiled_header")
load(":rules.bzl", "FLAVOURS")

package(default_visibility = ["//:__subpackages__"])

[config_setting(
    name = sanitizer,
    define_values = {"sanitizer": sanitizer},
) for sanitizer in [
    "asan",
    "tsan",
]]

# Not <iostream>, which would give every program a static initialiser.
STANDARD = """algorithm array atomic bit chrono cmath deque filesystem functional map memory mutex
optional set span stdexcept string vector""".replace("\n", " ").split(" ")

[precompiled_header(
    name = flavour,
    copts = copts,
    first = ["//rig/engines/simulator:prelude.h"] if flavour == "traced" else [],
    headers = STANDARD + (["gmock/gmock.h"] if flavour == "test" else []),
    tags = ["manual"],
) for flavour, copts in FLAVOURS.items()]
