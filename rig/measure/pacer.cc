#include "rig/measure/pacer.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace rig {

Pacer::Pacer(const Group& group, int index, Nanos duration, std::uint32_t seed)
    : think_time_(group.think_time),
      first_delay_(std::min(think_time_, duration) / group.count * index),
      owed_((index + 0.5) / group.count),
      random_(seed) {
  if (group.rate == 0) return;
  const double per_nanosecond = group.rate / kSecond;
  window_ = std::max<double>(duration, 1 / per_nanosecond);
  arrivals_per_window_ = per_nanosecond * window_ / group.count;
}

void Pacer::begin(Nanos start) {
  start_ = start;
  is_first_ = true;
  left_in_window_ = 0;
  window_end_ = 0;
}

void Pacer::next_arrival() {
  while (left_in_window_ == 0) {
    arrival_ = window_end_;
    window_end_ += window_;
    owed_ += arrivals_per_window_;
    left_in_window_ = static_cast<std::int64_t>(owed_);
    owed_ -= left_in_window_;
  }
  // The earliest of n uniform times in what remains of the window.
  const double uniform = static_cast<double>(random_()) / std::minstd_rand::modulus;
  arrival_ += (window_end_ - arrival_) * -std::expm1(std::log(uniform) / left_in_window_--);
}

Nanos Pacer::next(Nanos time, std::int64_t ops) {
  if (!is_open_loop())
    return std::exchange(is_first_, false) ? start_ + first_delay_ : time + think_time_;
  while (ops-- > 0) next_arrival();
  return start_ + static_cast<Nanos>(std::min<double>(arrival_, kForever / 2.0));
}

}  // namespace rig
