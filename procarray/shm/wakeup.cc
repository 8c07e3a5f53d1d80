#include "procarray/shm/wakeup.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace procarray {

void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected) {
  syscall(SYS_futex, &word, FUTEX_WAIT, expected, nullptr, nullptr, 0);
}

void futex_wake(std::atomic<std::uint32_t>& word, int waiters) {
  syscall(SYS_futex, &word, FUTEX_WAKE, waiters, nullptr, nullptr, 0);
}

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
