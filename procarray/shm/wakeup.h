#pragma once

// Sleeping between processes, on shared futexes. std::atomic::wait cannot do it: libstdc++ keeps
// its waiters in private memory.

#include <atomic>
#include <climits>
#include <cstdint>

namespace procarray {

// Sleeps while `word` holds `expected`. It may return early, so callers loop.
void futex_wait(std::atomic<std::uint32_t>& word, std::uint32_t expected);
void futex_wake(std::atomic<std::uint32_t>& word, int waiters = INT_MAX);

// A flag that anyone can set and only its owner waits for.
class Latch {
 public:
  void set();
  // Sleeps until the latch is set, then resets it.
  void wait();

 private:
  enum : std::uint32_t { kClear, kSet, kSleeping };
  std::atomic<std::uint32_t> state_;
};

}  // namespace procarray
