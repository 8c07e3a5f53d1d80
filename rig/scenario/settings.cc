#include "rig/scenario/settings.h"

#include "rig/base/text.h"

namespace rig {

std::string Value::label() const { return copy > 1 ? text + " #" + std::to_string(copy) : text; }

const Value* Settings::given(std::string_view key) const {
  const auto found = find(key);
  return found == end() || found->second.is_default ? nullptr : &found->second;
}

const Value& Settings::value(std::string_view key) const {
  static const Value kNone;
  const auto found = find(key);
  return found == end() ? kNone : found->second;
}

Settings Settings::under(std::string_view prefix) const {
  Settings part;
  for (auto at = lower_bound(prefix); at != end() && at->first.starts_with(prefix); ++at) {
    part.emplace(at->first.substr(prefix.size()), at->second);
  }
  return part;
}

std::string group_of(const std::string& key) {
  if (!key.starts_with("groups.")) return "";
  const Strings parts = split(key, '.');
  return parts.size() == 3 || (parts.size() == 4 && parts[2] == "variables") ? parts[1] : "";
}

std::string key_in_group(const std::string& key) {
  const std::string group = group_of(key);
  return group.empty() ? "" : key.substr(("groups." + group + ".").size());
}

bool is_group_count(const std::string& key) {
  return key.ends_with(".count") && key_in_group(key) == "count";
}

bool names_a_server(const std::string& key) {
  return key == "server.bindir" || key == "server.dsn";
}

}  // namespace rig
