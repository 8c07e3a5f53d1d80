#pragma once

// Which points can run, and whether the machine can hold them.

#include <string>
#include <vector>

#include "rig/engines/engine.h"
#include "rig/sweep/machine.h"

namespace rig {

// What its engine has said of a point before the run.
struct PointPlan {
  std::string unsupported;  // see Engine::unsupported
  Resources resources;
  StringMap builds;
};

// Throws Refusal if a point needs more than there is. Results are to go under `folder`.
void preflight(const Scenario& scenario, const std::vector<PointPlan>& plans,
               const std::vector<Limit>& limits, const Path& folder);

// Whether these points, alive at once, use at most half of what the machine has to spare.
bool fit_together(const std::vector<int>& points, const std::vector<PointPlan>& plans,
                  const std::vector<Limit>& limits);

}  // namespace rig
