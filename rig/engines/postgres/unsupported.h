#pragma once

// The keys that a real server cannot honour. Each returns "KEY: why", or nothing.

#include <string>

#include "rig/engines/postgres/connection.h"
#include "rig/scenario/point.h"

namespace rig {

// `version` is its server_version_num.
std::string unsupported_on_any_server(const Point& point, int version);
// Those, and the ones that only a throwaway cluster can.
std::string unsupported_on_existing(Connection& connection, const Point& point);

}  // namespace rig
