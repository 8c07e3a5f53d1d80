#pragma once

#include <memory>
#include <string>

#include "rig/base/event_loop.h"
#include "rig/base/files.h"
#include "rig/engines/engine.h"

namespace rig {

// See SqlContext::run_is_busy.
std::unique_ptr<Engine> make_postgres(EventLoop& loop, bool run_is_busy);

// Both throw Refusal.
Path default_bindir();
// "9.6" or "13".
std::string release_in(EventLoop& loop, const Path& bindir);

}  // namespace rig
