#include "rig/sweep/perf_output.h"

#include <algorithm>
#include <cstdlib>

#include "rig/base/text.h"

namespace rig {

void read_perf_stat(const std::string& text, Profile& profile) {
  for (const std::string& line : split(text, '\n')) {
    const Strings fields = split(line, ',');
    if (fields.size() < 3 || line.starts_with('#') || fields[2].empty()) continue;
    const std::string event = split(fields[2], ':').front();
    if (fields[0].starts_with('<')) {
      profile.missing_events.push_back(event);
    } else {
      profile.events[event] += std::atof(fields[0].c_str()) * (fields[1] == "msec" ? 1e6 : 1);
    }
  }
}

std::string short_symbol(const std::string& symbol) {
  std::string name;
  int depth = 0;
  for (const char c : symbol) {
    const bool opens =
        c == '(' || (c == '<' && !name.ends_with("operator") && !name.ends_with("operator<"));
    if (opens) {
      ++depth;
    } else if (depth > 0) {
      depth -= c == ')' || c == '>';
    } else if (c != ':' ||
               !(name.empty() || name.ends_with("::"))) {  // an anonymous namespace was here
      name += c == ';' ? ',' : c;
    }
  }
  return name.empty() ? symbol : name;
}

NumberMap fold_stacks(const std::string& text) {
  NumberMap stacks;
  Strings frames;
  for (const std::string& line : split(text + "\n", '\n')) {
    if (line.starts_with('\t')) {
      const std::string_view frame = trim(line);  // the address, then the symbol
      frames.push_back(short_symbol(std::string(frame.substr(frame.find(' ') + 1))));
    } else if (!frames.empty()) {
      std::ranges::reverse(frames);
      ++stacks[join(frames, ";")];
      frames.clear();
    }
  }
  return stacks;
}

}  // namespace rig
