#pragma once

// The table of engines.

#include <memory>
#include <string>

#include "rig/base/event_loop.h"
#include "rig/engines/engine.h"
#include "rig/scenario/schema.h"

namespace rig {

// The keys of scenarios for these engines, and for the workloads that they run.
const Schema& schema();

// For a name that the schema has let through.
std::unique_ptr<Engine> make_engine(const std::string& name, EventLoop& loop);

}  // namespace rig
