#pragma once

// Latency bins, each 2% wider than the last, from 0.1 ns to three hours. Saved results hold bin
// numbers, so the bins must not change.

namespace rig {

inline constexpr int kBins = 1632;

int bin_of(double nanoseconds);
double middle_of_bin(int bin);

}  // namespace rig
