#include "rig/engines/designs_of.h"

#include <algorithm>
#include <utility>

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

}  // namespace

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
