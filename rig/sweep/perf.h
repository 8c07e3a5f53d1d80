#pragma once

#include <string>

#include "rig/base/event_loop.h"
#include "rig/base/files.h"
#include "rig/engines/engine.h"

namespace rig {

// `mode` is "stat" or "record".

// Throws Refusal if perf is missing, is too old, or is not allowed to do that here.
void check_perf(EventLoop& loop, const std::string& mode);
// What perf opens to watch that many processes.
double perf_descriptors(const std::string& mode, double processes);

// Runs a trial that waits behind its barrier, with perf on its active backends for just that
// time. perf's files go in `folder`. Throws PointFailure.
Profile profile_trial(EventLoop& loop, Trial& trial, const std::string& mode, const Path& folder);

}  // namespace rig
