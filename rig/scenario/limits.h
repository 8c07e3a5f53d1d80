#pragma once

// Input past these is refused. docs/scenarios.md lists them.

#include <cstddef>

namespace rig {

inline constexpr std::size_t kMostFileBytes = 1 << 20;
inline constexpr int kMostNesting = 16;
inline constexpr std::size_t kMostPoints = 10'000;
inline constexpr std::size_t kMostGroups = 64;
inline constexpr std::size_t kMostSweptKeys = 32;
inline constexpr std::size_t kMostValues = 1'000'000;  // of all keys in all points
inline constexpr int kMostBackends = 262'143;          // PostgreSQL's MAX_BACKENDS
inline constexpr int kMostRepeats = 10'000;
inline constexpr int kPageBytes = 8192;

}  // namespace rig
