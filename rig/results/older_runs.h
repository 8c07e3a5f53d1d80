#pragma once

// What the first runs of format 1 did not save. It says what was true when they were made, so it
// never changes with the workloads, keys or studies of today.

#include "rig/results/samples.h"

namespace rig {

// Fills in the origins, workloads, units and checks that the header lacks.
void describe_if_older(Run& run);

// Those runs left out the time that a backend waited for a CPU between operations. In a closed loop
// that is whatever remains of its window.
Measurement with_waits(Measurement measurement, const Point& point, const Repetition& repetition,
                       const Group& group);

}  // namespace rig
