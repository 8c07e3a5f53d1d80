#pragma once

// What changed between two simulated points, structure by structure.

#include "rig/report/document.h"
#include "rig/stats/summary.h"

namespace rig {

bool is_between_traced_builds(const Summary& summary, const Ratio& ratio);
void add_line_changes(const Summary& summary, const Ratio& ratio, Document& document);

// For a run that compares traced builds; otherwise nothing. A table for each of the last few
// points.
void add_changes_between_builds(const Summary& summary, Document& document);
// Whole sentences: whether the workload misses the patch, and what changed at the last point.
Strings changes_between_builds(const Summary& summary);

}  // namespace rig
