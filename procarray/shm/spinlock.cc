#include "procarray/shm/spinlock.h"

namespace procarray {
namespace {

// PostgreSQL adapts this between 10 and 1000, and settles at 1000 on a multi-core host.
constexpr int kSpinsPerSleep = 1000;
constexpr int kLongestSleepUs = 1'000'000;

}  // namespace

void SpinDelay::wait() {
  spins_ += pause_spinning(kSpinsPerSleep - spins_);
  if (spins_ < kSpinsPerSleep) return;
  spins_ = 0;
  sleep_after_spinning(sleep_us_);
  sleep_us_ += sleep_us_ / 2;
  if (sleep_us_ >= kLongestSleepUs) sleep_us_ = 1000;
}

void Spinlock::lock_contended() {
  SpinDelay delay;
  while (held_.load(std::memory_order_relaxed) != 0 ||
         held_.exchange(1, std::memory_order_acquire) != 0) {
    delay.wait();
  }
}

}  // namespace procarray
