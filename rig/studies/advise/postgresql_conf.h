#pragma once

// Reads the few settings that `advise` needs from a server's configuration, by the server's rules.
// The files may hold secrets, so nothing else of them is kept, or quoted in a message, but the
// names of included files.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "rig/base/files.h"
#include "rig/base/text.h"

namespace rig {

struct ConfValue {
  std::string text;   // as pg_settings would show it: "16384", "try"
  std::string place;  // "conf.d/memory.conf:3"
};

struct Conf {
  std::map<std::string, ConfValue> values;  // those that the files set
  std::string release;                      // if PG_VERSION or a path tells
  std::string standby_file;                 // if one says that the server is a standby
  Strings warnings;
};

const Strings& settings_that_matter();
// Whether its value is a word; and that word as pg_settings would show it. Throws Refusal.
bool is_choice(const std::string& name);
std::string checked_choice(const std::string& name, const std::string& text);
// What a server of that release has if no file sets it.
std::string default_setting(const std::string& name, const std::string& release);
// 9.6 or 13; and for `next`, more than any.
double release_number(const std::string& release);

// With its includes, and postgresql.auto.conf. Throws Refusal, with the file and the line.
Conf read_postgresql_conf(Path file);

// The syntax of one line of postgresql.conf, and of its numbers.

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
