#include "rig/engines/designs_of.h"

#include <algorithm>
#include <set>
#include <utility>

#include "procarray/designs.h"
#include "procarray/releases.h"
#include "rig/workloads/workloads.h"

namespace rig {
namespace {

using procarray::Config;
using procarray::ScanCounts;

constexpr std::pair<const char*, std::string Config::*> kNames[] = {
    {"server.procarray", &Config::procarray},
    {"server.catalog_snapshots", &Config::catalog_snapshots},
    {"server.buffer_drop", &Config::buffer_drop},
    {"server.invalidation", &Config::invalidation},
    {"server.relation_locks", &Config::relation_locks},
    {"server.lwlock", &Config::lwlock},
    {"server.lwlock_dequeue", &Config::lwlock_dequeue},
};
constexpr std::pair<const char*, bool Config::*> kFlags[] = {
    {"server.snapshot_reuse", &Config::snapshot_reuse},
    {"server.group_clear", &Config::group_clear},
    {"server.vector_search", &Config::vector_search},
};
constexpr std::pair<const char*, int ScanCounts::*> kScans[] = {
    {"server.scans.start", &ScanCounts::start},
    {"server.scans.start_without_init_file", &ScanCounts::start_without_init_file},
    {"server.scans.create_function", &ScanCounts::create_function},
    {"server.scans.drop_function", &ScanCounts::drop_function},
    {"server.scans.drop_table", &ScanCounts::drop_table},
    {"server.scans.truncate", &ScanCounts::truncate},
};

// What leaves the key without effect at this point, or nothing.
std::string overruled_by(const std::string& key, const Point& point, const Config& config) {
  if (key == "server.default_release" && point.settings.contains("server.release"))
    return "server.release set";
  if (key == "server.lwlock_dequeue" && config.lwlock == "spinlock")
    return "server.lwlock = spinlock";
  if (key.starts_with("server.settings.") ||
      !procarray::Designs(config).ignore(split(key, '.').back()))
    return "";
  return key.starts_with("groups.") ? "server.buffer_drop = " + config.buffer_drop
                                    : "server.procarray = " + config.procarray;
}

}  // namespace

Strings keys_without_effect(const Scenario& scenario) {
  struct Use {
    std::set<std::string> values;
    std::set<std::string> causes;
    bool has_effect = false;
  };
  std::map<std::string, Use> uses;
  for (const Point& point : scenario.points) {
    if (point.settings.text("engine") != "emulator") continue;
    const Config config = config_for(point);
    for (const auto& [key, value] : point.settings) {
      if (value.is_default) continue;
      const std::string cause = overruled_by(key, point, config);
      Use& use = uses[key];
      use.has_effect |= cause.empty();
      if (cause.empty()) continue;
      use.values.insert(value.text);
      use.causes.insert(cause);
    }
  }
  Strings warnings;
  for (const auto& [key, use] : uses) {
    const bool is_varied = use.values.size() > 1;
    // default_release is made to give way.
    if (!is_varied && (use.has_effect || key == "server.default_release")) continue;
    warnings.push_back(key + " has no effect with " +
                       list_in_words({use.causes.begin(), use.causes.end()}, "or") +
                       (is_varied ? ", so its variants there differ only by noise" : "") +
                       "; remove it, or choose a design that uses it");
  }
  return warnings;
}

Facts design_keys(const Config& config) {
  Facts keys;
  for (const auto& [key, member] : kNames) keys[key] = config.*member;
  for (const auto& [key, member] : kFlags) keys[key] = config.*member ? "true" : "false";
  return keys;
}

const std::string& emulated_release(const Point& point) {
  return point.settings.text(point.settings.contains("server.release") ? "server.release"
                                                                       : "server.default_release");
}

Config config_for(const Point& point) {
  const Settings& settings = point.settings;
  Config config = procarray::release_preset(emulated_release(point));
  for (const auto& [key, member] : kNames) {
    if (settings.contains(key)) config.*member = settings.text(key);
  }
  for (const auto& [key, member] : kFlags) {
    if (settings.contains(key)) config.*member = settings.flag(key);
  }
  for (const auto& [key, member] : kScans) config.scans.*member = settings.integer(key);
  if (settings.contains("server.simd")) config.simd = settings.text("server.simd");

  config.nbuffers = settings.integer("server.shared_buffers");
  config.huge_pages = settings.flag("server.huge_pages");
  const Value* slots = settings.given("server.max_connections");
  config.max_connections = slots != nullptr ? slots->number : std::max<double>(point.backends(), 1);
  std::int64_t locks = config.max_locks;
  std::int64_t subxids = 0;
  for (const Group& group : point.groups()) {
    const Needs needs = workload_of(group).needs(group);
    if (!group.is_idle()) locks += needs.locks * group.count();
    subxids += needs.subxids * group.count();
    config.max_subxids = std::max<int>(config.max_subxids, needs.subxids);
  }
  config.max_locks = std::min<std::int64_t>(locks, INT32_MAX);
  config.max_running_subxids = std::min<std::int64_t>(subxids, 1 << 26);
  return config;
}

}  // namespace rig
