#pragma once

#include <vector>

#include "rig/results/summary.h"

namespace rig {

// A simulated point's hot lines over all its repetitions, the dearest structure first. Transfers
// and time lost are per operation of any group here. Names and backends are the first repetition's.
std::vector<HotLine> hot_lines_of(const Outcome& outcome);

}  // namespace rig
