#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "rig/engines/simulator/model/hardware.h"

namespace rig::sim {

// When each of up to 1024 slots is next due, and which is first. It is a tournament tree, so a
// change takes a fixed few steps with no branch to mispredict.
class Agenda {
 public:
  static constexpr int kSlotBits = 10;
  static constexpr Picos kNever = INT64_MAX >> kSlotBits;  // about two and a half hours

  explicit Agenda(unsigned slots) : leaves_(std::bit_ceil(slots)), tree_(2 * leaves_, INT64_MAX) {}

  Picos first_time() const { return tree_[1] >> kSlotBits; }
  int first_slot() const { return tree_[1] & ((1 << kSlotBits) - 1); }
  Picos time_of(int slot) const { return tree_[leaves_ + slot] >> kSlotBits; }

  void set(int slot, Picos time) {
    std::int64_t* const tree = tree_.data();
    std::int64_t key = std::min(time, kNever) << kSlotBits | slot;
    for (std::size_t node = leaves_ + slot; node > 1; node /= 2) {
      tree[node] = key;
      key = std::min(key, tree[node ^ 1]);
    }
    tree[1] = key;
  }

 private:
  std::size_t leaves_;
  std::vector<std::int64_t> tree_;
};

}  // namespace rig::sim
