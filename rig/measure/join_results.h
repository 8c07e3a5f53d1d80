#pragma once

#include <functional>
#include <span>
#include <vector>

#include "procarray/cluster.h"
#include "rig/measure/control_block.h"

namespace rig {

// Of a backend of that cluster. Measurement::wait_shares gets times, which are yet to be divided.
void add_counts(const Counts& part, const procarray::Cluster& cluster, Measurement& measurement);

// One for each operation of each active group. `results` are in the order of the groups.
std::vector<Measurement> join_results(const Point& point, const procarray::Cluster& cluster,
                                      const Timetable& timetable,
                                      std::span<const WorkerResults> results,
                                      const std::function<double(const Group&)>& cpu_time_of);

}  // namespace rig
