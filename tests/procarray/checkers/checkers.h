#pragma once

// Each runs several backends at once on the cluster, and returns the first broken rule, or nothing.

#include <cstdint>
#include <string>
#include <vector>

#include "procarray/cluster.h"

namespace tests {

// 1. A snapshot sees every commit that ended before it began, and none that began after it ended.
// 2. Its answers never change, and a subtransaction's is its parent's.
// 3. Whoever sees a commit sees all that it saw.
// 4. The oldest xmin never passes a live snapshot.
// The cluster must allow kCheckedSubxids subtransactions.
std::string check_snapshots(const procarray::Cluster& cluster, std::uint32_t seed);
inline constexpr int kCheckedSubxids = 66;

// One transaction of such a run. Times are ticks of one shared counter.
struct Observed {
  static constexpr int kWindow = 64;

  std::uint64_t snapshot_began;
  std::uint64_t snapshot_ended;
  std::uint64_t commit_began;
  std::uint64_t commit_ended;
  int first_probed;
  std::uint64_t probed;  // a bit for each transaction from first_probed on
  std::uint64_t seen;
};
// Rules 1 and 3.
std::string check_history(const std::vector<Observed>& history);

// No dropped page survives, no other page is lost, and the mapping agrees with the descriptors.
// With 256 buffers or fewer, pages are evicted too.
std::string check_pool(const procarray::Cluster& cluster, std::uint32_t seed);

// No backend misses a message, or gets one twice, without being reset.
std::string check_queue(const procarray::Cluster& cluster, std::uint32_t seed);

// A strong lock excludes every other lock on its relation.
std::string check_locks(const procarray::Cluster& cluster, std::uint32_t seed);

}  // namespace tests
