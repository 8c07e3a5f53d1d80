#pragma once

// Latency bins, each 2% wider than the last, from 0.1 ns to three hours. Saved results hold bin
// numbers, so the bins must not change.

#include <cstdint>
#include <map>

namespace rig {

inline constexpr int kBins = 1632;

int bin_of(double nanoseconds);
double middle_of_bin(int bin);
// The smallest latency that this share of the operations did not exceed, to within 1%.
double percentile(const std::map<int, std::uint64_t>& histogram, double share);

}  // namespace rig
