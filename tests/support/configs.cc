#include "tests/support/configs.h"

#include <algorithm>

#include "procarray/designs.h"
#include "procarray/releases.h"
#include "procarray/snapshots/simd.h"

namespace tests {
namespace {

using procarray::Config;

Config small(Config config) {
  config.nbuffers = 1024;
  config.max_connections = 16;
  return config;
}

template <typename Table>
std::vector<NamedConfig> every(const Table& table, std::string Config::*choice) {
  std::vector<NamedConfig> all;
  for (const auto& design : table) {
    Config config = small(procarray::release_preset("18"));
    config.snapshot_reuse = false;
    config.*choice = design.name;
    all.push_back({std::string(design.name), config});
  }
  return all;
}

}  // namespace

std::vector<NamedConfig> every_procarray() {
  std::vector<NamedConfig> all;
  for (NamedConfig& named : every(procarray::procarray_designs(), &Config::procarray)) {
    if (named.name != "simd") {
      all.push_back(named);
      continue;
    }
    for (const std::string_view kernel : procarray::available_simd_kernels()) {
      named.config.simd = kernel;
      all.push_back({"simd_" + named.config.simd, named.config});
    }
  }
  return all;
}

std::vector<NamedConfig> every_buffer_drop() {
  return every(procarray::buffer_drop_designs(), &Config::buffer_drop);
}

std::vector<NamedConfig> every_invalidation() {
  return every(procarray::invalidation_designs(), &Config::invalidation);
}

std::vector<NamedConfig> every_relation_locks() {
  return every(procarray::relation_lock_designs(), &Config::relation_locks);
}

std::vector<NamedConfig> every_release() {
  std::vector<NamedConfig> all;
  for (const std::string_view release : procarray::releases()) {
    std::string name = "release_" + std::string(release);
    std::ranges::replace(name, '.', '_');
    all.push_back({name, small(procarray::release_preset(release))});
  }
  return all;
}

std::vector<NamedConfig> operator+(std::vector<NamedConfig> first,
                                   const std::vector<NamedConfig>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace tests
