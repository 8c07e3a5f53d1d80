#pragma once

// What a finding rests on. It is said with the finding, since that is what gets quoted.

#include <functional>
#include <string>
#include <vector>

#include "rig/results/summary.h"

namespace rig {

// Whole sentences, each after a space; or nothing. `name` tells apart the rows of the finding.
std::string qualifiers(const Summary& summary, const std::vector<int>& rows,
                       const std::function<std::string(int row)>& name);

}  // namespace rig
