#pragma once

// The syntax of one line of postgresql.conf, and of its numbers.

#include <optional>
#include <string>
#include <string_view>

namespace rig {

inline bool is_ascii(unsigned char c) { return c < 128; }
inline constexpr char kNotAscii[] =
    "has a character that is not ASCII, such as a no-break space; retype it";

struct ConfLine {
  explicit ConfLine(std::string_view line);

  std::string name;     // in lower case; empty for a blank line or a comment
  std::string value;    // without its quotes and escapes
  std::string problem;  // why the server would refuse the line, with the remedy
};

// Decimal, octal or hexadecimal, rounded. With `is_pages` it may have a unit of memory.
std::optional<double> conf_integer(const std::string& value, bool is_pages);

}  // namespace rig
