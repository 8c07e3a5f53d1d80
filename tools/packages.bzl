"""Which packages each package may use. Bazel's visibility is made from this table.

A package may name only those above it, so there can be no cycle. `rig/report` names no package of
engines, workloads or designs, since a report must need only the saved folder.
"""

_COMMON = ["rig/base", "rig/scenario", "rig/results"]
_ENGINE = _COMMON + ["procarray", "rig/measure", "rig/workloads", "rig/engines"]

_MAY_USE = {
    "procarray": [],
    "rig/base": [],
    "rig/scenario": ["procarray", "rig/base"],
    "rig/results": ["rig/base", "rig/scenario"],
    "rig/measure": _COMMON + ["procarray"],
    "rig/workloads": _COMMON + ["procarray", "rig/measure"],
    "rig/engines": _COMMON + ["procarray"],
    "rig/engines/emulator": _ENGINE,
    "rig/engines/postgres": _ENGINE,
    "rig/engines/simulator/model": _COMMON + ["procarray"],
    "rig/engines/simulator": _ENGINE + ["rig/engines/simulator/model"],
    "rig/engines/table": _ENGINE + ["rig/engines/emulator", "rig/engines/postgres", "rig/engines/simulator"],
    "rig/sweep/noise": _COMMON + ["rig/measure", "rig/engines"],
    "rig/sweep": _COMMON + ["rig/engines", "rig/engines/postgres", "rig/engines/table", "rig/sweep/noise"],
    "rig/studies": _COMMON + ["procarray", "rig/measure", "rig/workloads", "rig/engines/postgres", "rig/engines/table"],
    "rig/report": _COMMON,
    "rig/report/advice": _COMMON + ["rig/report"],
    "rig/cli": _COMMON + ["procarray", "rig/engines", "rig/engines/table", "rig/sweep", "rig/studies", "rig/report", "rig/report/advice"],
    "rig": ["rig/engines/emulator", "rig/engines/simulator", "rig/cli"],
}

def users_of(package):
    """The visibility of that package's exported libraries."""
    order = _MAY_USE.keys()
    users = [user for user in order if package in _MAY_USE[user]]
    if users and order.index(users[0]) <= order.index(package):
        fail("{} may not use {}, which is not above it in packages.bzl".format(users[0], package))
    return ["//{}:__pkg__".format(user) for user in users]
