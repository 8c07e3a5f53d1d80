"""The compiler flags of every target, kept here so that they also hold in another workspace."""

load(":packages.bzl", "users_of")

_COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Wshadow",
    "-Wno-missing-field-initializers",
    "-fno-omit-frame-pointer",
    # Otherwise an unrelated edit moves a measured loop across a cache line, and changes its speed.
    "-falign-functions=64",
]

# For code that calls a hook before each access. These are the same in every configuration, since
# the count of accesses is the simulated time.
_TRACED = [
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
    "-fpch-deps",  # so that a change of the prelude rebuilds it
]

def _sanitized(level, asan = []):
    return select({
        str(Label("//tools:asan")): [level, "-fsanitize=address,undefined", "-fno-sanitize-recover=all"] + asan,
        str(Label("//tools:tsan")): [level, "-fsanitize=thread"],
        "//conditions:default": [],
    })

# UBSan's checks of each use of a pointer triple an object's size. They are kept for the packages that
# lay out memory themselves. Elsewhere ASan still reports an access through a null or wild pointer.
_NO_POINTER_CHECKS = ["-fno-sanitize=null,alignment,pointer-overflow,vptr"]

# Each is a way to compile, and has a precompiled header in //tools.
FLAVOURS = {
    "hot": _COPTS + _sanitized("-O1"),
    # With a sanitizer, the optimiser would take longer over these than their tests do.
    "cold": _COPTS + _sanitized("-O0", _NO_POINTER_CHECKS),
    # Assertions are slow to optimise, and the code under test is in the libraries.
    "test": _COPTS + ["-O0"] + _sanitized("-O0", _NO_POINTER_CHECKS),
    "traced": _COPTS + _TRACED,
}

_HOT_PACKAGES = ["procarray", "rig/engines/emulator", "rig/engines/simulator/model", "rig/measure", "tests/procarray"]

def compiled_as(flavour, copts, deps):
    """The arguments `copts` and `deps` of a C++ rule. With no flavour, the package decides."""
    flavour = flavour or ("hot" if native.package_name() in _HOT_PACKAGES else "cold")
    return {
        "copts": FLAVOURS[flavour] + ["-include", "tools/{}.h".format(flavour)] + copts,
        "deps": deps + [Label("//tools:" + flavour)],
    }

def rig_library(name, flavour = None, copts = [], deps = [], exported = False, **kwargs):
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
    kwargs.update(compiled_as(flavour, copts, deps))
    native.cc_library(name = name, linkstatic = True, **kwargs)

def rig_binary(name, deps = [], **kwargs):
    kwargs.update(compiled_as(None, [], deps))
    native.cc_binary(name = name, **kwargs)

def rig_test(name, flavour = "test", deps = [], **kwargs):
    """A GoogleTest program made of NAME.cc."""
    kwargs.update(compiled_as(flavour, [], deps + [Label("//third_party:gtest")]))
    native.cc_test(name = name, srcs = [name + ".cc"], linkstatic = True, **kwargs)

def _copy_files(ctx):
    copies = []
    for source in ctx.files.srcs:
        copy = ctx.actions.declare_file(source.owner.package + "/" + source.owner.name)
        ctx.actions.expand_template(template = source, output = copy, substitutions = {})
        copies.append(copy)
    return [DefaultInfo(files = depset(copies), runfiles = ctx.runfiles(copies))]

# Copies files into this package's output, each under its path in the workspace.
copy_files = rule(_copy_files, attrs = {"srcs": attr.label_list(allow_files = True)})
