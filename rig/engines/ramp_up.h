#pragma once

// How the idle crowd takes its slots and its xids. None of it is timed.

#include <cstdint>
#include <vector>

#include "procarray/backend.h"
#include "rig/scenario/point.h"

namespace rig {

// 14 to 16 hand out the highest slot first, so each newcomer joins at the front of the dense
// arrays, and writes to every other backend's PGPROC: a ramp-up is quadratic. There this has the
// first `count` backends take the same slots in the opposite order, and returns true. Start the
// last backend first then, and the ProcArray ends up as a server's would.
bool reverse_slots_if_quadratic(const procarray::Cluster& cluster, int count);

// Has each group take its xids in a shuffled order, since on a server that has been up for a
// while, a backend's slot says nothing of its xid. Make it before forking.
class XidOrder {
 public:
  // `holders` is how many backends of each group take an xid.
  XidOrder(const std::vector<int>& holders, std::uint32_t seed);
  XidOrder(const std::vector<Group>& groups, std::uint32_t seed);

  // Runs `take` when it is the turn of that backend of that group.
  template <typename Take>
  void in_turn(int group, int index, Take take) const {
    if (turns_[group].empty()) return take();
    procarray::Latch* const mine = latches() + turns_[group][index];
    mine->wait();
    take();
    mine[1].set();
  }

 private:
  procarray::Latch* latches() const { return reinterpret_cast<procarray::Latch*>(memory_.data()); }

  std::vector<std::vector<int>> turns_;
  procarray::Segment memory_;  // a latch per turn, and one past the last
};

}  // namespace rig
