#pragma once

#include "rig/report/sheet.h"
#include "rig/results/summary.h"

namespace rig {

using Cells = std::vector<std::pair<std::string, Cell>>;

void append(Cells& cells, const Cells& more);
// The columns NAME, NAME_low and NAME_high, each ending in `unit`.
void append_estimate(Cells& cells, const std::string& name, const Estimate& estimate,
                     const std::string& unit = "");

// The swept keys, then engine, group and operation.
Cells identity_cells(const Summary& summary, const Row& row);

// The basis, and the ratios of throughput and of the p99.
Cells difference_cells(const Difference& difference);

// Scripts depend on the names and the order of these columns: only append.
Workbook run_workbook(const Summary& summary);

}  // namespace rig
