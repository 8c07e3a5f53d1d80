#pragma once

#include <cstdint>
#include <functional>

#include "rig/results/samples.h"

namespace rig::sim {

// One repetition of a point, with its machine's latencies multiplied by `factor`. It calls `alive`
// now and then while backends get on. It frees nothing, so the process should end after it.
Repetition simulate(Point point, std::uint32_t seed, double factor,
                    const std::function<void()>& alive);

}  // namespace rig::sim
