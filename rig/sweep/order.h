#pragma once

// The order in which a round runs its points.

#include <cstdint>
#include <vector>

#include "rig/sweep/plan.h"

namespace rig {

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
