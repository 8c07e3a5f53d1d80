#pragma once

#include "rig/results/summary.h"

namespace rig {

// Fills in build_axis and build_names.
void name_builds(Summary& summary);

// Its keys and values, apart from its case and its server.
Strings work_of(const Point& point);
// Whether two points are of different builds, and ask the same of them.
bool differ_only_in_build(const Point& first, const Point& second);

}  // namespace rig
