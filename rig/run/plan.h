#pragma once

// Which points can run, and whether the machine can hold them.

#include <cstdint>
#include <string>
#include <vector>

#include "rig/engines/engine.h"
#include "rig/run/host.h"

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

// Whether this one point would, by itself, be such a set.
bool fits_with_room(const Resources& resources, const std::vector<Limit>& limits);

// The order in which a round runs its points.

// One point, or several that are alive at once and take short turns.
struct PointSet {
  std::vector<int> points;
  bool takes_turns = false;
  // The same points on the emulator, if they measure their `work`. That is done beside the real
  // ones, so that both meet the same host. Then these run.
  std::vector<int> predictions;
};

// Points with the same numeric coordinates. They are compared with each other, so they run one
// straight after another.
using Variants = std::vector<PointSet>;

// Of the supported points that depend on the host.
std::vector<Variants> form_point_sets(const Scenario& scenario, const std::vector<PointPlan>& plans,
                                      const std::vector<Limit>& limits);

// The order of one round, which depends only on the seed.
std::vector<PointSet> shuffled(std::vector<Variants> all, std::uint32_t seed, int round);

}  // namespace rig
