#pragma once

// What `compare` and `validate` print.

#include <vector>

#include "rig/report/document.h"
#include "rig/report/sheet.h"
#include "rig/results/comparison.h"
#include "rig/results/fidelity.h"

namespace rig {

// The names are those of the two folders.
Document comparison_report(const Comparison& comparison, const std::string& first,
                           const std::string& second);
Workbook comparison_workbook(const Comparison& comparison);

Document fidelity_report(const Summary& summary, const std::vector<FidelityLine>& lines);
Workbook fidelity_workbook(const Summary& summary, const std::vector<FidelityLine>& lines);

}  // namespace rig
