#pragma once

#include <string_view>

namespace rig {

// tools/package reads this line.
inline constexpr std::string_view kVersion = "0.1.0";

// The git commit that this was built from, or "unknown".
extern const char kRevision[];

}  // namespace rig
