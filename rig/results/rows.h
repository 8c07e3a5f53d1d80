#pragma once

#include "rig/results/summary.h"

namespace rig {

// Fills in the outcomes, the counts of repetitions, the slow spells and the rows, each with the
// basis that it needs by itself.
void tabulate(Summary& summary);
// Once the row's basis is settled.
void set_headline(Row& row);

}  // namespace rig
