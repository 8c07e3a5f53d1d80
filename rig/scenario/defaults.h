#pragma once

// What a point has beyond the keys that its scenario gives.

#include <span>

#include "rig/scenario/point.h"
#include "rig/scenario/schema.h"

namespace rig {

// Adds the defaults, and takes out the keys that are meant for the group's other workloads.
void complete(const Schema& schema, Settings& settings);
// From complete settings to all the rest.
void fill_in(const Schema& schema, Point& point);
// The points of one case are all run alike.
void settle_case(const Schema& schema, std::span<Point> points);

// A point that is in no scenario, from settings that have been checked before.
Point make_point(const Schema& schema, Settings settings);

}  // namespace rig
