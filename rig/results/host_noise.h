#pragma once

// Reads what rig/sweep/noise/ and the reference loop have saved of a noisy host.

#include <optional>

#include "rig/results/summary.h"

namespace rig {

// Fills in reference_ns, slow_share and slowdown, once the outcomes are there.
void find_slow_spells(Summary& summary);
// What the reference loop takes at this point outside slow spells.
double usual_reference_ns(const Summary& summary, int point);
// A repetition runs on only in a slow spell, so it must count no more than one that did not.
double weight_of(const Point& point, const Repetition& repetition, const Measurement& measurement);
// The time from core to core, if it was the same before and after the repetition.
std::optional<double> steady_distance(const NumberMap& usage);

}  // namespace rig
