"""The compiler flags of every target, kept here so that they also hold in another workspace."""

load(":packages.bzl", "users_of")

COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Wshadow",
    "-Wno-missing-field-initializers",
    "-fno-omit-frame-pointer",
    # Otherwise an unrelated edit moves a measured loop across a cache line, and changes its speed.
    "-falign-functions=64",
]

# For code that calls a hook before each access. It needs //rig/engines/simulator:prelude. These are
# the same in every configuration, since the count of accesses is the simulated time.
TRACED_COPTS = [
    "-O2",
    "-fno-sanitize=all",
    "-fsanitize=thread",
    "--param=tsan-instrument-func-entry-exit=0",
    "-Wno-tsan",
    "-U_FORTIFY_SOURCE",
    "-fno-builtin-memcpy",
    "-fno-builtin-memmove",
    "-fno-builtin-memset",
    "-fno-builtin-memcmp",
    "-include",
    "rig/engines/simulator/prelude.h",
]

def rig_library(name, copts = [], exported = False, **kwargs):
    """A library. Without srcs and hdrs it is NAME.cc and NAME.h, whichever exist.

    Only its own package and the tests see it. If it is exported, so do the packages that
    packages.bzl lets use that package.
    """
    if "visibility" in kwargs:
        fail("set exported = True, so that packages.bzl decides who sees " + name)
    kwargs["visibility"] = ["//tests:__subpackages__"]
    if exported:
        kwargs["visibility"] += users_of(native.package_name())
    if "srcs" not in kwargs and "hdrs" not in kwargs:
        kwargs["srcs"] = native.glob([name + ".cc"], allow_empty = True)
        kwargs["hdrs"] = native.glob([name + ".h"], allow_empty = True)
    native.cc_library(name = name, copts = COPTS + copts, linkstatic = True, **kwargs)

def rig_binary(name, **kwargs):
    native.cc_binary(name = name, copts = COPTS, **kwargs)

def rig_test(name, deps = [], copts = [], **kwargs):
    """A GoogleTest program made of NAME.cc."""
    native.cc_test(
        name = name,
        srcs = [name + ".cc"],
        # Assertions are slow to optimise, and the code under test is in the libraries.
        copts = COPTS + ["-O0"] + copts,
        linkstatic = True,
        deps = deps + [Label("//third_party:gtest")],
        **kwargs
    )

def _copy_files(ctx):
    copies = []
    for source in ctx.files.srcs:
        copy = ctx.actions.declare_file(source.owner.package + "/" + source.owner.name)
        ctx.actions.expand_template(template = source, output = copy, substitutions = {})
        copies.append(copy)
    return [DefaultInfo(files = depset(copies), runfiles = ctx.runfiles(copies))]

# Copies files into this package's output, each under its path in the workspace.
copy_files = rule(_copy_files, attrs = {"srcs": attr.label_list(allow_files = True)})
