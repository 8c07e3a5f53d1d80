#pragma once

#include <optional>

#include "rig/results/samples.h"

namespace rig {

// The nanoseconds that a cache line takes from one of the point's CPUs to another, just now. A
// hypervisor moves its guest's cores, and contended work follows. Nothing if the point has one
// active backend or one CPU, or if the CPUs are too busy to tell.
std::optional<double> core_to_core_ns(const Point& point);

// The simulated point, with its near cores as far apart as the host's were during that repetition.
// See Point::follows_host.
Point at_distance_of(const Repetition& emulated, Point point);

}  // namespace rig
