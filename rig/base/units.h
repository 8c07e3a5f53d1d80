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
// "3.50M", "252k", "98.6"; and "3.50 million", "252,000".
std::string format_rate(double per_second);
std::string rate_in_words(double per_second);
// What format_rate divides by.
double rate_unit_for(double per_second);
std::string format_bytes(double bytes);
std::string format_percent(double share);
// "points", "units of scale"
std::string plural_of(std::string_view noun);
// "1 point", "2 points"
std::string count_of(double count, std::string_view noun);

}  // namespace rig
