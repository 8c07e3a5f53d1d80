#pragma once

// What `run` and the studies share: from a scenario to a saved run.

#include <optional>

#include "rig/cli/subcommand.h"
#include "rig/results/samples.h"
#include "rig/scenario/load.h"
#include "rig/sweep/plan.h"

namespace rig {

struct ExecutionOptions {
  Overrides overrides;
  std::string out;
  std::string format;
  std::string perf;
  int shard = 0;  // K and N of --shard K/N
  int shard_count = 0;
  bool dry_run = false;
  bool resume = false;

  // Adds those that set these fields.
  std::vector<Argument> arguments_after(std::vector<Argument> own);
};

void print_plan(const Scenario& scenario, const std::vector<PointPlan>& plans,
                const std::string& format);

// Writes its report.html, and returns the run as reports see it.
Run write_page(const Path& folder);

// `command` is the start of the one that repeats the run. For --dry-run it prints the plan, and
// returns nothing.
std::optional<Run> execute_scenario(Scenario scenario, Strings command,
                                    const ExecutionOptions& options);

}  // namespace rig
