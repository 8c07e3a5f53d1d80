#pragma once

#include <optional>

namespace rig {

// The nanoseconds that a cache line takes from one of these CPUs to the other, just now: half the
// round trip of a compare-and-swap. Nothing if they are too busy to tell.
std::optional<double> core_to_core_ns(int first, int last);

}  // namespace rig
