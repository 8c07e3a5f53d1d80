#pragma once

// This host as a machine for the simulator.

#include <utility>
#include <vector>

#include "rig/scenario/machine_model.h"
#include "rig/studies/topology.h"

namespace rig {

// How the `source` of a calibration starts.
inline constexpr char kCalibratedSource[] = "Measured by connrig calibrate";

struct Calibration {
  MachineModel machine;
  Strings warnings;
};

// It takes a few seconds. Throws Refusal on a host with one core, or one that is too busy.
Calibration calibrate();

// A machine of that shape, with no times yet. Uneven parts are rounded down, with a warning.
Calibration shape_of(const Topology& topology);

// Some pairs of CPUs that are as far apart as that figure of a machine says: its `sibling`, `near`,
// `other_chiplet` or `other_socket`.
std::vector<std::pair<int, int>> pairs_at(const Topology& topology, double MachineModel::*distance);

}  // namespace rig
