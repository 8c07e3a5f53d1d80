#pragma once

#include <memory>

#include "rig/engines/engine.h"
#include "rig/engines/postgres/crowd.h"
#include "rig/engines/postgres/pgbench.h"

namespace rig {

// Connects the point's active groups beside its crowd, and prepares them. `pgbench` may be null if
// none of them runs it.
std::unique_ptr<Trial> start_real_trial(EventLoop& loop, std::shared_ptr<Crowd> crowd,
                                        const Pgbench* pgbench, const Point& point,
                                        std::uint32_t seed);

}  // namespace rig
