#pragma once

#include <cstdint>

namespace rig {

// A backend's private computing: a chain of multiplications, which touches no memory. It is a count
// of steps and not a wait for the clock, so a backend that loses its CPU still has all of it to do.
class Work {
 public:
  Work() = default;
  // The first call times the chain on this host. Make it before forking.
  explicit Work(double nanoseconds);

  bool is_none() const { return steps_ == 0; }
  double nanoseconds() const { return nanoseconds_; }
  Work times(double factor) const;
  void run() const { run_steps(steps_); }

 private:
  static void run_steps(std::int64_t steps);

  double nanoseconds_ = 0;
  std::int64_t steps_ = 0;
};

}  // namespace rig
