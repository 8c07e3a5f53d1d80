#pragma once

// The parts of a run's report. Each adds nothing if it has nothing to say.

#include "rig/report/document.h"
#include "rig/results/summary.h"

namespace rig {

void add_findings(const Summary& summary, Document& document);
void add_ratio_tables(const Summary& summary, Document& document);
void add_published(const Summary& summary, Document& document);
void add_measurements(const Summary& summary, Document& document);
void add_profiles(const Summary& summary, Document& document);

// That the run is partial, and which points failed or are unsupported.
Strings problems_of(const Summary& summary);
// What may make the figures mislead, each with a remedy.
Strings warnings_of(const Summary& summary);
// "AMD EPYC, 2 cores, 23 GB, Linux 6.1"
std::string describe(const Host& host);
void add_method(const Summary& summary, Document& document);

// A terminal shows the end of a report, so there the findings follow the tables.
Document run_report(const Summary& summary, bool findings_first);

}  // namespace rig
