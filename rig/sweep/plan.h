#pragma once

// Which points can run, whether the machine can hold them, and which run side by side.

#include <cstdint>
#include <string>
#include <vector>

#include "rig/engines/engine.h"
#include "rig/sweep/machine.h"

namespace rig {

struct Prospect {
  std::string unsupported;  // see Engine::unsupported
  Demand demand;
  Facts builds;
};

// Points that are compared with each other, and so are measured at nearly the same time.
struct Cohort {
  std::vector<int> points;
  // If so, all are alive at once and run in short turns. Otherwise one follows the other.
  bool takes_turns = false;
};

// Whether all its work is one backend's, back to back, on this machine; and so in all its case.
bool has_one_closed_loop(const Point& point);

// Throws Refusal if a point needs more than there is. Results are to go under `folder`.
void preflight(const Scenario& scenario, const std::vector<Prospect>& prospects,
               const std::vector<Limit>& limits, const Path& folder);

// The supported points that share their numeric coordinates. Those that are alive at once use at
// most half of what the machine has to spare.
std::vector<std::vector<Cohort>> form_cohorts(const Scenario& scenario,
                                              const std::vector<Prospect>& prospects,
                                              const std::vector<Limit>& limits);

// The order of one round, which depends only on the seed.
std::vector<Cohort> shuffled(std::vector<std::vector<Cohort>> families, std::uint32_t seed,
                             int round);

}  // namespace rig
