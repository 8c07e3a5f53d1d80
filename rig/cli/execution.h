#pragma once

// What `run` and `validate` share: from a scenario to a saved run.

#include <optional>

#include "rig/base/event_loop.h"
#include "rig/base/text.h"
#include "rig/cli/commands.h"
#include "rig/results/samples.h"

namespace rig {

// `command` is the start of the one that repeats the run. For --dry-run it prints the plan, and
// returns nothing.
std::optional<Run> execute_scenario(EventLoop& loop, Scenario scenario, Strings command,
                                    const Options& options);

}  // namespace rig
