#pragma once

// Reads, writes and checks a Config through the table in options.h. Values are text: "dense",
// "true", "128".

#include <string>
#include <string_view>
#include <vector>

#include "procarray/options.h"

namespace procarray {

// Throws std::invalid_argument if there is none.
const Option& find_option(std::string_view name);

std::string value_of(const Option& option, const Config& config);
void set_value(const Option& option, Config& config, std::string_view value);
// Empty unless it takes a text.
std::vector<std::string> choices_of(const Option& option);
// The value that this release gave it. Empty if the release left it alone.
std::string changed_in(const Option& option, std::string_view release);

// What a number must be and is not, such as "a power of two"; or nothing.
std::string broken_rule(const Option& option, std::int64_t value);
// Throws std::invalid_argument for a value that no cluster can be built with.
void check_values(const Config& config);

// The option whose value leaves this one without effect, as `procarray` = csn does
// `snapshot_reuse`; or null. `name` may also be a workload's key that some design heeds.
const Option* overruled_by(std::string_view name, const Config& config);

}  // namespace procarray
