#pragma once

// The scenario keys that choose among designs, as both engines read them.

#include <string>

#include "procarray/config.h"
#include "rig/base/text.h"
#include "rig/results/samples.h"

namespace rig {

// The value of each such key under a configuration: "server.procarray" is "dense", and so on.
Facts design_keys(const procarray::Config& config);

// The release's preset, changed by the point's keys and sized for its groups.
procarray::Config config_for(const Point& point);
// server.release if it is set, and otherwise server.default_release.
const std::string& emulated_release(const Point& point);

// A warning for each key that an emulated point's designs ignore, if that makes two variants the
// same or leaves the key with no effect anywhere.
Strings keys_without_effect(const Scenario& scenario);

}  // namespace rig
