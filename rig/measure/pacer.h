#pragma once

#include <cstdint>
#include <random>

#include "rig/base/clock.h"
#include "rig/scenario/point.h"

namespace rig {

// When one backend's next step is due, for `think_time` and `rate`.
//
// With a rate, each window gets exactly its share of arrivals, at independent random times. So
// they bunch as real arrivals do, and yet a server that keeps up achieves the offered rate.
class Pacer {
 public:
  // `index` is the backend's place in its group.
  Pacer(const Group& group, int index, Nanos duration, std::uint32_t seed);

  bool is_paced() const { return think_time_ > 0 || is_open_loop(); }
  // Operations then arrive whether or not the backend keeps up.
  bool is_open_loop() const { return arrivals_per_window_ > 0; }

  void begin(Nanos start);
  void postpone(Nanos length) { start_ += length; }
  // For a step of `ops` operations, whose latency counts from then. The one before ended at `time`.
  Nanos next(Nanos time, std::int64_t ops);

 private:
  void next_arrival();

  Nanos think_time_;
  Nanos first_delay_;  // so that a group's backends do not all wake in step
  bool is_first_ = true;
  double window_ = 0;
  double arrivals_per_window_ = 0;
  double owed_;  // the fraction of an arrival that is carried to the next window
  std::int64_t left_in_window_ = 0;
  Nanos start_ = 0;
  double window_end_ = 0;  // since the start, like arrival_
  double arrival_ = 0;
  std::minstd_rand random_;
};

}  // namespace rig
