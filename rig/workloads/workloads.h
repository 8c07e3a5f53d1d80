#pragma once

// The table of workloads. Scenarios, the engines, `connrig list` and the tests all read it.

#include <vector>

#include "rig/scenario/point.h"

namespace rig {

struct SqlContext;
struct SqlPlan;
struct Worker;

// A description, and the code for each kind of engine.
struct Workload {
  WorkloadDescription description;
  // Runs in one worker. Null if only a real server can do it.
  void (*emulate)(Worker& worker);
  SqlPlan (*plan)(const Group& group, const SqlContext& context);
};

const std::vector<Workload>& workloads();
const Workload& workload_of(const Group& group);

}  // namespace rig
