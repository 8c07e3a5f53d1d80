#pragma once

// What a group has pgbench do on a real server. Its tables are in Needs.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rig/base/clock.h"
#include "rig/scenario/scripts.h"

namespace rig {

// Each client runs for this long before it is timed. Dead rows pile up meanwhile, so an emulated
// writer does the same.
inline constexpr Nanos kPgbenchWarmUp = 100 * kMillisecond;

struct PgbenchPlan {
  std::vector<Script> scripts;
  std::string protocol;
  int threads = 1;
  int max_tries = 1;
  std::map<std::string, std::string> variables;
  std::optional<Script> setup;  // runs once, after the tables are made
  // A lone client shares its backend's CPU, as the rig's own do. Otherwise pgbench is left alone.
  bool may_be_pinned = false;
};

}  // namespace rig
