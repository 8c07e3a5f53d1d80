#pragma once

// What a command's file gives to main.cc. CLI11 stays behind this header, since it is slow to
// compile.

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "rig/base/text.h"

namespace rig {

struct Argument {
  std::string name;        // "--out"; or "DIR" for a positional one
  std::string value_name;  // in the help
  std::string help;
  std::variant<std::string*, Strings*, bool*> target;  // a value, a repeatable one, or a flag
  Strings choices;
  bool is_required = false;
};

struct Subcommand {
  std::string name;
  std::string summary;
  Strings examples;
  std::vector<Argument> arguments;
  // It owns the arguments' targets. It returns the exit status, or throws: see rig/base/errors.h.
  std::function<int()> run;
};

// Each is in the file of its name.
Subcommand run_subcommand();
Subcommand advise_subcommand();
Subcommand report_subcommand();
Subcommand merge_subcommand();
Subcommand compare_subcommand();
Subcommand validate_subcommand();
Subcommand calibrate_subcommand();
Subcommand list_subcommand();

}  // namespace rig
