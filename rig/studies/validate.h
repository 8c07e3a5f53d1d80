#pragma once

// A study builds a scenario for one question, with the checks that its run is to be judged by.
// Those are saved with the run, so any later report can give the verdicts again.
//
// This one asks whether the emulator's slopes, and the rates that it predicts, are a real server's;
// and whether two simulated cores are like two of the host's.

#include <string>

#include "rig/scenario/load.h"

namespace rig {

struct ValidateSettings {
  std::string bindir;  // empty for the installed server
  std::string backends = "2000";
  std::string pool = "8GB";
  std::vector<std::string> lines;  // their numbers; empty for all
  bool is_dry = false;
};

// Fills in an empty bindir, if a line needs a server. Throws Refusal.
Scenario validate_scenario(ValidateSettings& settings, Overrides overrides);

}  // namespace rig
