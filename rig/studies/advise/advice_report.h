#pragma once

// The report of a run that `connrig advise` saved with its question.

#include "rig/report/document.h"
#include "rig/report/sheet.h"
#include "rig/stats/summary.h"
#include "rig/studies/advise/advice.h"
#include "rig/studies/advise/question.h"

namespace rig {

Document advice_report(const Summary& summary);
// The run's own workbook, with `settings`, `assumptions`, `summary`, `changes` and `answers`.
Workbook advice_workbook(const Summary& summary);

// What was read and assumed. A dry run shows these too.
void add_settings(const Question& question, Document& document);
void add_settings(const Question& question, Workbook& workbook);

}  // namespace rig
