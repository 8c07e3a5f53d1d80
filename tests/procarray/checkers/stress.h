#pragma once

// The checkers on the real kernel and CPU: five backends run long random scripts. Each returns the
// first broken rule, or nothing.

#include <cstdint>
#include <string>

#include "procarray/cluster.h"

namespace tests {

std::string check_snapshots(const procarray::Cluster& cluster, std::uint32_t seed);
std::string check_pool(const procarray::Cluster& cluster, std::uint32_t seed);
std::string check_queue(const procarray::Cluster& cluster, std::uint32_t seed);
std::string check_locks(const procarray::Cluster& cluster, std::uint32_t seed);
std::string check_standby(const procarray::Cluster& cluster, std::uint32_t seed);

}  // namespace tests
