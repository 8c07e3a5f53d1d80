#pragma once

#include <functional>
#include <span>
#include <vector>

#include "procarray/cluster.h"
#include "rig/measure/control_block.h"

namespace rig {

// One for each operation of each active group. `results` are in the order of the groups.
std::vector<Measurement> join_results(const Point& point, const procarray::Cluster& cluster,
                                      const Timetable& timetable,
                                      std::span<const WorkerResults> results,
                                      const std::function<double(const Group&)>& cpu_time_of);

}  // namespace rig
