#pragma once

// Runs of `connrig advise` with known times.

#include "rig/studies/advise/question.h"
#include "tests/support/synthetic.h"

namespace tests {

inline constexpr double kBytesOfASlot = 50'000;
inline constexpr double kBytesOfABuffer = 8400;
inline constexpr double kBytesOfANewBackend = 1e6;
inline constexpr double kBytesOfAUsedBackend = 2e6;

// Release 16, 32 GB, 3000 slots of 64 locks, 2000 idle connections, one client, and a standby that
// replays a drop of 5000 partitions. The host has room for the crowd, and for a pool of 4 GB.
rig::Question sample_question();

// A parent stays locked for the whole of a batch, and no client commits.
rig::Run synthetic_advice(const rig::Question& question, const TrueCost& cost);

}  // namespace tests
