#pragma once

// Advice is good to two digits at best, so it is given with two, and with its range.

#include <string>

#include "rig/results/statistics.h"

namespace rig {

enum class Unit { kShare, kConnections, kSeconds, kBytes, kTables };
const char* name_of(Unit unit);

// A time is given in nanoseconds.
std::string rough(double value, Unit unit);
// "2400 (1500 to 3400)", "4% (2 to 7)", "2.1 min (1.4 to 3.2)". `most` stands for infinity.
std::string rough(const Estimate& figure, Unit unit, double most = 0);
// "32 GB", from pages.
std::string pool_size(double pages);

}  // namespace rig
