#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "rig/base/event_loop.h"

namespace rig {

// Finds a CPU that is free, and not in a slow spell. Spells come and go on each core by itself,
// so trials that are compared must take their turns on the same one.
class Scout {
 public:
  explicit Scout(EventLoop& loop);

  // The best CPU just now, or nothing if all are busy.
  std::optional<int> choose_cpu();
  // Waits until that CPU is at its usual best, and returns how long that took. It gives up after
  // `patience`, and when waiting has come to a third of the run.
  Nanos wait_for_quiet(Nanos patience);

 private:
  // The reference loop's time there, or kForever if something else wants that CPU.
  Nanos probe(int cpu);
  bool is_quiet(Nanos probed) const;

  EventLoop& loop_;
  std::vector<int> cpus_;
  std::size_t favourite_ = 0;
  Nanos favourites_time_ = kForever;
  std::deque<Nanos> recent_;
  Nanos began_ = now();
  Nanos waited_ = 0;
};

}  // namespace rig
