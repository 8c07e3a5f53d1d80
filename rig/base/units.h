#pragma once

// Numbers as people read them. NaN, which stands for "unknown", prints as "-".

#include <string>
#include <string_view>

namespace rig {

struct TimeUnit {
  std::string_view name;
  double nanoseconds;
};
TimeUnit time_unit_for(double nanoseconds);

// Three significant digits, and all the digits of a larger number.
std::string format_number(double value);
// The same, but a whole number has no decimals.
std::string format_count(double value);
std::string format_time(double nanoseconds, std::string_view gap = " ");
std::string format_bytes(double bytes);
std::string format_percent(double share);
// "1 point", "2 points"
std::string count_of(double count, std::string_view noun);

}  // namespace rig
