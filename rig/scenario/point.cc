#include "rig/scenario/point.h"

#include <cstdlib>
#include <set>
#include <stdexcept>

#include "rig/base/text.h"

namespace rig {

std::string Value::label() const { return copy > 1 ? text + " #" + std::to_string(copy) : text; }

const Value* Settings::given(std::string_view key) const {
  const auto found = find(key);
  return found == end() || found->second.is_default ? nullptr : &found->second;
}

const Value& Settings::value(std::string_view key) const {
  const auto found = find(key);
  if (found == end()) throw std::out_of_range("the point has no " + std::string(key));
  return found->second;
}

Settings Settings::under(std::string_view prefix) const {
  Settings part;
  for (auto at = lower_bound(prefix); at != end() && at->first.starts_with(prefix); ++at) {
    part.emplace(at->first.substr(prefix.size()), at->second);
  }
  return part;
}

std::vector<int> Group::cpus() const {
  std::vector<int> list;
  if (!contains("cpus")) return list;
  for (const std::string& cpu : split(text("cpus"), ' ')) list.push_back(std::atoi(cpu.c_str()));
  return list;
}

std::vector<Group> Point::groups() const {
  constexpr std::string_view kPrefix = "groups.";
  std::vector<Group> all;
  for (const auto& [key, value] : settings) {
    if (!key.starts_with(kPrefix) || !key.ends_with(".count") || value.number == 0) continue;
    const std::size_t dot = key.rfind('.');
    all.push_back(
        {settings.under(key.substr(0, dot + 1)), key.substr(kPrefix.size(), dot - kPrefix.size())});
  }
  return all;
}

std::int64_t Point::backends() const {
  std::int64_t sum = 0;
  for (const Group& group : groups()) sum += group.count();
  return sum;
}

std::int64_t Point::active_backends() const {
  std::int64_t sum = 0;
  for (const Group& group : groups()) sum += group.is_idle() ? 0 : group.count();
  return sum;
}

bool Point::pins_two_to_one_cpu() const {
  std::set<int> taken;
  for (const Group& group : groups()) {
    const std::vector<int> cpus = group.cpus();
    for (int i = 0; i < group.count() && !group.is_idle() && !cpus.empty(); ++i) {
      if (!taken.insert(cpus[i % cpus.size()]).second) return true;
    }
  }
  return false;
}

std::string describe(const Point& point, const std::vector<Axis>& axes) {
  Strings parts;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Value& value = point.coordinates[i];
    if (!value.text.empty()) parts.push_back(axes[i].key + " = " + printable(value.label()));
  }
  return parts.empty() ? "the only point" : join(parts, ", ");
}

}  // namespace rig
