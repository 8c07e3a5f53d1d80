#pragma once

// `connrig build`: a plain and a traced server from one source tree.
//
//   PREFIX/bin, lib, ...   the plain server
//   PREFIX/traced/         the traced one, with its compiler and the runtime in toolchain/
//   PREFIX/connrig-build/  a copy of the source, the objects of both, and the log

#include "rig/base/files.h"
#include "rig/base/text.h"

namespace rig::traced {

inline constexpr char kTracedFolder[] = "traced";

struct BuildRequest {
  Path source;  // of PostgreSQL, or of an extension that uses PGXS
  Path prefix;
  int jobs = 1;
  Strings configure_arguments;
};

// Throws Refusal before it starts, and std::runtime_error with the compiler's words if it fails.
void build(BuildRequest request);

// From connrig's `own` files. Returns the compiler that makes traced programs.
Path install_toolchain(const Path& own, const Path& folder);

// `name` is as in shared_preload_libraries.
bool has_traced_library(const Path& traced_prefix, std::string_view name);

}  // namespace rig::traced
