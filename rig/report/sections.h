#pragma once

// The parts of a run's report. Each adds nothing if it has nothing to say.

#include "rig/report/document.h"
#include "rig/results/summary.h"

namespace rig {

enum class Detail { kMain, kAll };

// Transfers per operation, and the hottest lines of simulated points.
void add_cache_lines(const Summary& summary, Detail detail, Document& document);
void add_other_cache_lines(const Summary& summary, Document& document);
void add_findings(const Summary& summary, Document& document);
// Before, after and change: between builds, and between all other variants.
void add_build_tables(const Summary& summary, Document& document);
void add_variant_tables(const Summary& summary, Document& document);
void add_published(const Summary& summary, Document& document);
void add_measurements(const Summary& summary, Detail detail, Document& document);
void add_waits(const Summary& summary, Detail detail, Document& document);
void add_memory(const Summary& summary, Document& document);
void add_profiles(const Summary& summary, Document& document);
void add_what_ran(const Summary& summary, Document& document);

bool is_all_simulated(const Summary& summary);
// That the run is partial, and which points failed or are unsupported.
Strings problems_of(const Summary& summary);
// What may make the figures mislead, each with a remedy.
Strings warnings_of(const Summary& summary);
// Both.
Strings all_warnings_of(const Summary& summary);
// "AMD EPYC, 2 cores, 23 GB, Linux 6.1", or that for each kind. One host alone is never named.
std::string describe_hosts(const Run& run, bool with_names);
void warn_of_hosts(const Summary& summary, Strings& warnings);
// Of a partial run.
std::string how_to_complete(const Summary& summary);
// The lowest, the median and the highest time from core to core beside a repetition. NaN if none.
Estimate core_to_core(const Summary& summary);
void add_method(const Summary& summary, Document& document);

Document run_report(const Summary& summary, Detail detail);

}  // namespace rig
