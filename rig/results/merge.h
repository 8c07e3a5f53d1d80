#pragma once

#include <string>
#include <vector>

#include "rig/results/samples.h"

namespace rig {

struct Part {
  std::string folder;  // for messages
  Run run;
};

// Shards of one sweep, or merges of some, as one run that their order does not change. Throws
// Refusal.
Run merge(std::vector<Part> parts);

}  // namespace rig
