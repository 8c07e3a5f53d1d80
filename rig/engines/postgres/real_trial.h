#pragma once

#include <memory>

#include "rig/engines/engine.h"
#include "rig/engines/postgres/server.h"

namespace rig {

// Connects the point's groups to a server and prepares them.
std::unique_ptr<Trial> start_real_trial(EventLoop& loop, std::unique_ptr<Server> server,
                                        const Point& point, std::uint32_t seed);

}  // namespace rig
