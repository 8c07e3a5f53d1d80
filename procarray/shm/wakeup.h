#pragma once

// Sleeping between processes, on shared futexes. std::atomic::wait cannot do it: libstdc++ keeps
// its waiters in private memory.

#include <atomic>
#include <cstdint>

#include "procarray/shm/host.h"

namespace procarray {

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
