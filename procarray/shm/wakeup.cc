#include "procarray/shm/wakeup.h"

namespace procarray {

void Latch::set() {
  if (state_.exchange(kSet) == kSleeping) futex_wake(state_, 1);
}

// The owner announces its sleep with a compare-and-swap, and the kernel checks the word again. With
// a plain store:
//   The owner finds the latch clear.
//   Another sets it, sees no sleeper, and wakes nobody.
//   The owner stores kSleeping over that, and sleeps for good.
void Latch::wait() {
  while (state_.exchange(kClear) != kSet) {
    std::uint32_t expected = kClear;
    if (state_.compare_exchange_strong(expected, kSleeping)) futex_wait(state_, kSleeping);
  }
}

}  // namespace procarray
