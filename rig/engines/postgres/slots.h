#pragma once

#include "rig/scenario/point.h"

namespace rig {

// Slots beyond the groups': the rig's own sessions, and backends that are still exiting.
inline std::int64_t spare_slots(const Point& point) {
  constexpr int kExitingPerClient = 4;
  std::int64_t spare = 1 + point.has_standby + point.server.is_existing();
  for (const Group& group : point.groups) {
    if (group.needs.reconnects) spare += kExitingPerClient * group.count + 4;
    if (group.needs.runs_pgbench) ++spare;  // it looks at its tables first
  }
  return spare;
}

}  // namespace rig
