#pragma once

// The verdicts of a run that was saved with checks, as `validate` saves its own.

#include "rig/report/document.h"
#include "rig/report/sheet.h"
#include "rig/results/summary.h"

namespace rig {

Document fidelity_report(const Summary& summary);
Workbook fidelity_workbook(const Summary& summary);

// For the fuller reports of the same run.
void add_verdicts(const Summary& summary, Document& document);
Sheet verdicts_sheet(const Summary& summary);

}  // namespace rig
