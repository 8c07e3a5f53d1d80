#pragma once

// Values as people type them. These functions read no file, and throw Refusal with a remedy.

#include <optional>
#include <string_view>
#include <vector>

#include "rig/scenario/key.h"
#include "rig/scenario/settings.h"

namespace rig {

Value parse_value(const Key& key, std::string_view text);

// One value, or for a numeric key a range: FIRST..LAST, FIRST..LAST:STEP or FIRST..LAST:xFACTOR.
std::vector<Value> parse_range(const Key& key, std::string_view text);
// Nothing unless all of the text is a number, with no unit.
std::optional<double> plain_number(std::string_view text);

}  // namespace rig
