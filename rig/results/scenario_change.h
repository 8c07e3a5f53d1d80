#pragma once

#include <string>

#include "rig/results/samples.h"

namespace rig {

// Empty if the two would measure the same. A default may have changed for a point with nothing left
// to run, as when a later connrig is given a complete folder.
std::string first_difference(const Run& run, const Scenario& given);

}  // namespace rig
