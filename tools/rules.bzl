"""The compiler flags of every target, kept here so that they also hold in another workspace."""

load(":packages.bzl", "USES")

_COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    "-Wshadow",
    "-Wno-missing-field-initializers",
    "-fno-omit-frame-pointer",
    # Otherwise an unrelated edit moves a measured loop across a cache line, and changes its speed.
    "-falign-functions=64",
] + select({
    # Bazel's default mode is not optimised, and its times would mean nothing.
    str(Label("//tools:fastbuild")): ["-O2"],
    "//conditions:default": [],
})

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
    # For tools/branches. Atomic counters go through the hooks too.
    "counted": _COPTS + _TRACED + ["-O0", "--coverage", "-fprofile-update=atomic", "-fprofile-filter-files=procarray/"],
}

# For packages of text and options, which -O2 makes slower to build and no quicker to run.
PROSE = select({str(Label("//tools:plain")): ["-O1"], "//conditions:default": []})

def compiled_as(flavour, copts = [], deps = []):
    """The arguments `copts` and `deps` of a C++ rule."""
    return {
        "copts": FLAVOURS[flavour] + ["-include", "tools/{}.h".format(flavour)] + copts,
        "deps": deps + [Label("//tools:" + flavour)],
    }

def library(name, flavour = "cold", copts = [], deps = [], **kwargs):
    kwargs.update(compiled_as(flavour, copts, deps))
    native.cc_library(name = name, linkstatic = True, visibility = ["//visibility:public"], **kwargs)

def preloaded_library(name, linkopts = [], **kwargs):
    """For programs that are not ours, and so the same in every configuration."""
    native.cc_binary(
        name = name,
        copts = _COPTS + ["-O2", "-fno-sanitize=all", "-U_FORTIFY_SOURCE", "-fno-semantic-interposition", "-fvisibility-inlines-hidden"],
        # The default libraries would include a sanitizer's.
        linkopts = linkopts + ["-nodefaultlibs", "-lc", "-lgcc_s", "-lgcc", "-Wl,-soname," + name],
        linkshared = True,
        **kwargs
    )

def _unit(ctx):
    unit = ctx.actions.declare_file(ctx.label.name + ".cc")
    ctx.actions.write(unit, "".join(['#include "{}/{}"\n'.format(file.owner.package, file.owner.name) for file in ctx.files.srcs]))
    return [DefaultInfo(files = depset([unit]))]

_unit_of = rule(_unit, attrs = {"srcs": attr.label_list(allow_files = True)})

def in_units(name, files, size = 7):
    """Sources that each include several of the files, which go in `textual_hdrs`.

    Most of a file's time goes on templates that its neighbours use too, so this saves nearly half. The
    files' private names must differ. It is not for measured code, since it changes what is inlined.
    """
    count = (len(files) + size - 1) // size
    names = ["{}_unit{}".format(name, i) for i in range(count)]
    for i, unit in enumerate(names):
        _unit_of(name = unit, srcs = files[i * len(files) // count:(i + 1) * len(files) // count])
    return names

def package_library(flavour = "cold", exclude = [], srcs = [], untraced = [], joined = False, **kwargs):
    """The package's library: all its files, with the dependencies that packages.bzl gives it.

    Its `sources` are for compiling it again with hooks, which stand in for the `untraced` files.
    It may be `joined` in units, unless the launcher needs some of its files without the rest.
    """
    package = native.package_name()
    name = package.split("/")[-1]
    files = native.glob(["**/*.cc"], exclude = exclude)
    library(
        name = name,
        flavour = flavour,
        srcs = (in_units(name, files) if joined else files) + srcs,
        textual_hdrs = files if joined else [],
        hdrs = native.glob(["**/*.h"], exclude = ["toolchain/**"]),
        deps = ["//" + used for used in USES[package]],
        **kwargs
    )
    sources = native.glob(["**/*.cc", "**/*.h"],  exclude = exclude + untraced)
    native.filegroup(name = "sources", srcs = sources, visibility = ["//:__subpackages__"])

def gtest(name, srcs = None, flavour = "test", deps = [], **kwargs):
    """A GoogleTest program, by default of NAME.cc."""
    kwargs.update(compiled_as(flavour, [], deps + [Label("//third_party:gtest")]))
    native.cc_test(name = name, srcs = [name + ".cc"] if srcs == None else srcs, env = {"RC_PARAMS": "seed=2013 max_success=40"}, linkstatic = True, **kwargs)
