#pragma once

#include <memory>

#include "rig/base/event_loop.h"
#include "rig/engines/engine.h"

namespace rig {

std::unique_ptr<Engine> make_simulator(EventLoop& loop);

}  // namespace rig
