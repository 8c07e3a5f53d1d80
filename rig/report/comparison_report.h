#pragma once

#include "rig/report/document.h"
#include "rig/report/sheet.h"
#include "rig/results/comparison.h"

namespace rig {

// The names are those of the two folders.
Document comparison_report(const Comparison& comparison, const std::string& first,
                           const std::string& second);
Workbook comparison_workbook(const Comparison& comparison);

}  // namespace rig
