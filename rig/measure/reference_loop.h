#pragma once

#include "rig/base/clock.h"

namespace rig {

// Times a fixed piece of arithmetic, to tell when the host itself is slow.
Nanos time_reference_loop();

}  // namespace rig
