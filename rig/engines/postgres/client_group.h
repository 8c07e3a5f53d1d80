#pragma once

#include <memory>

#include "rig/engines/postgres/real_group.h"

namespace rig {

// Connects a group with the rig's own clients, and prepares them.
std::unique_ptr<RealGroup> connect_clients(const Placement& place);

}  // namespace rig
