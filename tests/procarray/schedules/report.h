#pragma once

#include <span>
#include <string>

#include "procarray/shm/region.h"
#include "tests/procarray/schedules/search.h"

namespace tests::schedules {

// The broken rule, the script, and who did what on which line. The failure must have its events.
std::string describe(const Failure& failure, std::span<const procarray::Region> regions);

}  // namespace tests::schedules
