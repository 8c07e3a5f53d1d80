#pragma once

// Whether a point's servers can hold its groups. Each Problem has a whole key, such as groups.a.on.

#include "rig/scenario/point.h"

namespace rig {

Problem check_slots(const Point& point);
Problem check_standby(const Point& point);
// A warning, if a transaction takes more locks than the lock table is made for.
Problem check_lock_table(const Point& point);
// The same for a server with these settings.
Problem check_lock_table(const Point& point, std::int64_t max_locks_per_transaction,
                         std::int64_t max_connections);

}  // namespace rig
