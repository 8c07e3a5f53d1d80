#pragma once

#include <vector>

#include "procarray/cluster.h"
#include "rig/engines/simulator/model/computer.h"
#include "rig/results/samples.h"

namespace rig::sim {

// From what the computer has recorded. It timed the lines for that long.
std::vector<HotLine> hot_lines_of(const Computer& computer, const procarray::Cluster& cluster,
                                  Nanos length);

}  // namespace rig::sim
