#pragma once

// What the commands' files give to main.cc, and what they share.

#include <functional>

#include "rig/studies/study.h"

namespace rig {

struct Subcommand {
  Usage usage;
  // It owns the arguments' targets. It returns the exit status, or throws: see rig/base/errors.h.
  std::function<int()> run;
};

// Each is in the file of its name.
Subcommand run_subcommand(), report_subcommand(), merge_subcommand(), compare_subcommand(),
    calibrate_subcommand(), build_subcommand(), list_subcommand(), study_subcommand(Study&study);

// In output.cc.

Argument format_argument(std::string& format);
Argument details_argument(bool& details);
Argument gate_argument(Strings& values, const std::string& help);
// The largest ratio of times that those values of --fail-over allow, or 0 for none. Throws Refusal.
double limit_of(const Strings& values);
// 0 if it is met, 1 if it is missed, and otherwise 3.
int exit_status_of(Judgement judgement);

// To stdout. A closed pipe throws Interrupted, as the signal would have ended us.
void print(const std::string& text);
void print(const Document& document, const std::string& format);
// With CSV, which has no room for them, the warnings go to stderr.
void print(const Workbook& workbook, const std::string& format);
bool is_for_programs(const std::string& format);
// Text has only the main tables, unless `details` is set. `limit` is that of a gate.
void print_run(const Summary& summary, const std::string& format, bool details, double limit = 0);
void print_study(const Study& study, const Summary& summary, const std::string& format,
                 Study::View view);

// In execution.cc: from a scenario to a saved run.

struct ExecutionOptions {
  // Adds the arguments that set these fields.
  std::vector<Argument> arguments_after(std::vector<Argument> own);

  Overrides overrides;
  std::string out;
  std::string format;
  std::string perf;
  int shard = 0;  // K and N of --shard K/N
  int shard_count = 0;
  bool dry_run = false;
  bool resume = false;
};
struct PointPlan;

void print_plan(const Scenario& scenario, const std::vector<PointPlan>& plans,
                const std::string& format);
// Writes its report.html, and returns the run as reports see it.
Run write_page(const Path& folder);
// `command` is the start of the one that repeats the run. For --dry-run it prints the plan, and
// returns nothing.
std::optional<Run> execute_scenario(Scenario scenario, Strings command,
                                    const ExecutionOptions& options);

}  // namespace rig
