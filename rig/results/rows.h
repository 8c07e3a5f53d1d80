#pragma once

#include "rig/results/summary.h"

namespace rig {

// Fills in the outcomes, the counts of repetitions, the slow spells and the rows.
void tabulate(Summary& summary);

// The smallest latency that this share of the operations did not exceed, to within 1%.
double percentile(const Histogram& histogram, double share);

}  // namespace rig
