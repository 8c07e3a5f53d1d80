#pragma once

#include <memory>

#include "rig/engines/postgres/pgbench.h"
#include "rig/engines/postgres/real_group.h"

namespace rig {

// Starts pgbench for a group. It runs from then on, and a window of its run is measured.
std::unique_ptr<RealGroup> start_pgbench(const Pgbench& pgbench, const Placement& place);

}  // namespace rig
