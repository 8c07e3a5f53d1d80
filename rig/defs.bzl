"""Builds connrig, in this workspace or in another, with any further designs."""

load("//tools:rules.bzl", "gtest", "library")

def _copy_files(ctx):
    copies = []
    for source in ctx.files.srcs:
        copy = ctx.actions.declare_file(ctx.label.name + "/" + source.owner.name)
        ctx.actions.symlink(target_file = source, output = copy)
        copies.append(copy)
    return [DefaultInfo(files = depset(copies), runfiles = ctx.runfiles(copies))]

_folder = rule(_copy_files, attrs = {"srcs": attr.label_list(allow_files = True)})

def connrig(name, designs = [], visibility = None):
    """The program NAME, and with designs of your own the test NAME_test, which checks them.

    Args:
      name: of the program. It finds NAME-launcher, NAME-simulator, NAME-traced and NAME-configs beside itself.
      designs: sources and headers, which call procarray::register_design().
      visibility: of the program.
    """
    plain, traced = [":" + name + "_designs"], [":" + name + "_traced_designs"]
    for target, flavour in [(plain, "hot"), (traced, "traced")]:
        library(target[0][1:], flavour, srcs = designs, deps = [Label("//procarray")], alwayslink = True, tags = ["manual"])

    _folder(name = name + "-configs", srcs = [Label("//configs")])
    _folder(name = name + "-traced", srcs = [Label("//rig/engines/traced:files")])
    native.cc_binary(
        name = name,
        data = [name + part for part in ["-configs", "-launcher", "-simulator", "-traced"]],
        visibility = visibility,
        deps = plain + [Label("//rig/cli"), Label("//third_party:libraries")],
    )
    native.cc_binary(
        name = name + "-launcher",
        # Static, since every fork copies each library's mappings, and every exit tears them down.
        linkopts = select({
            str(Label("//tools:asan")): [],
            str(Label("//tools:tsan")): [],
            "//conditions:default": ["-static"],
        }),
        deps = plain + [Label("//rig/engines/emulator:main")],
    )
    native.cc_binary(name = name + "-simulator", deps = traced + [Label("//rig/engines/simulator:main")])
    if not designs:
        return
    gtest(name + "_rules_test", [], deps = plain + [Label("//tests/procarray:design_tests")])
    gtest(name + "_schedules_test", [], deps = traced + [Label("//tests/procarray/schedules:designs")], timeout = "long")
    native.test_suite(name = name + "_test", tests = [name + "_rules_test", name + "_schedules_test"])
