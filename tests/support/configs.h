#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "procarray/config.h"

namespace tests {

struct NamedConfig {
  std::string name;
  procarray::Config config;

  friend std::ostream& operator<<(std::ostream& out, const NamedConfig& named) {
    return out << named.name;
  }
};

// Release 18 with a small pool, and with each design of one table in turn. Reuse is off.
std::vector<NamedConfig> every_procarray();  // and each kernel of simd that this CPU can run
std::vector<NamedConfig> every_buffer_drop();
std::vector<NamedConfig> every_invalidation();
std::vector<NamedConfig> every_relation_locks();
// Each release's preset, with the same pool.
std::vector<NamedConfig> every_release();

std::vector<NamedConfig> operator+(std::vector<NamedConfig> first,
                                   const std::vector<NamedConfig>& second);

}  // namespace tests
