#pragma once

#include "rig/engines/engine.h"

namespace rig {

// What one repetition of a point takes from the machine, on a real server.
Resources appetite_of(const Point& point);
// What it takes to make the cluster that its repetitions copy.
double seconds_to_make_template(const Point& point);

}  // namespace rig
