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

// The same for two real rows, which may be of two runs, if their workload took different forms.
std::string on_other_sql(const Summary& first, int row, const Summary& second, int other_row);

// The same for a finding that two emulated rows differ, if they do by only a few nanoseconds.
std::string on_memory_layout(const Summary& summary, const Row& one, const Row& other);

}  // namespace rig
