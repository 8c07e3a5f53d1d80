#pragma once

// Each command returns the exit status, or throws: see rig/base/errors.h.

#include <cmath>
#include <string>

#include "rig/scenario/load.h"

namespace rig {

struct Options {
  std::string subject;  // a scenario, a results folder, or what to list
  std::string second_folder;
  Overrides overrides;
  std::string out;
  std::string format = "text";
  std::string perf;
  bool details = false;
  bool dry_run = false;
  bool resume = false;
  double fail_over = NAN;
  std::string bindir;
  std::string backends = "2000";
  std::string pool = "8GB";
};

int run_scenario_command(const Options& options);
int report_command(const Options& options);
int compare_command(const Options& options);
int validate_command(const Options& options);
int list_command(const Options& options);

}  // namespace rig
