#include "rig/sweep/perf_output.h"

#include <algorithm>
#include <cstdlib>

#include "rig/base/text.h"

namespace rig {

bool omits_kernel(const std::string& event) {
  const std::size_t end = event.find_last_of(":/");
  return end != std::string::npos && event.find('u', end) != std::string::npos &&
         event.find('k', end) == std::string::npos;
}

// A hybrid CPU has a line for each kind of core, each scaled as if that had run all the time. So
// they are averaged by how long each did.
void read_perf_stat(const std::string& text, Profile& profile) {
  std::map<std::string, double> times;
  for (const std::string& line : split(text, '\n')) {
    const Strings fields = split(line, ',');
    if (fields.size() < 4 || line.starts_with('#') || fields[2].empty()) continue;
    const Strings parts = split(fields[2], '/');
    const std::string event = split(parts[parts.size() > 1 ? 1 : 0], ':').front();
    profile.omits_kernel |= omits_kernel(fields[2]);
    double& so_far = times[event];
    if (fields[0].starts_with('<')) continue;
    const double count = std::atof(fields[0].c_str()) * (fields[1] == "msec" ? 1e6 : 1);
    const double time = std::max(1.0, std::atof(fields[3].c_str()));
    so_far += time;
    profile.events[event] += (count - profile.events[event]) * (time / so_far);
  }
  for (const auto& [event, time] : times) {
    if (time == 0) profile.missing_events.push_back(event);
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
