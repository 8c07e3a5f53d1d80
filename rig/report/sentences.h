#pragma once

// Figures put into words. Each finding ends with what it rests on, so no format can leave that out.

#include <string>

#include "rig/results/summary.h"

namespace rig {

// "each open transaction adds 2.30 ns (2.10 to 2.50), from 92.0 ns at 0 to 4.69 us at 2000"
std::string finding(const Summary& summary, const Fit& fit);
// "release 18 does 1.50 times (1.41 to 1.62) the commits of release 13: ..."
std::string finding(const Summary& summary, const Ratio& ratio);
// For a row that is in no line and no ratio.
std::string finding(const Summary& summary, int row);

// What a ratio's side is called: its build, or else its variant.
std::string side_name(const Summary& summary, const Ratio& ratio, int row);

}  // namespace rig
