#pragma once

#include <string>

#include "rig/scenario/scenario.h"

namespace rig {

// A scenario file that gives these points again and needs no other: the command line's changes are
// in it, and so is the text of each script. Passwords are not.
std::string to_toml(const Scenario& scenario);

}  // namespace rig
