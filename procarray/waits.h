#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

namespace procarray {

// What a backend sleeps on.
enum class WaitEvent : std::uint8_t {
  kOtherLWLock,  // as zeroed memory has it
  kProcArray,
  kXidGen,
  kBufferMapping,
  kBufferContent,
  kBufferFreelist,
  kLockManager,
  kLockFastPath,
  kSInvalRead,
  kSInvalWrite,
  kSubtrans,
  kXact,
  kWALInsert,
  kRelation,
  kTransactionId,
  kProcArrayGroup,
  kXactGroup,
  kSpinDelay,
};

// As pg_stat_activity has them in 18. The names reach saved results.
// clang-format off
inline constexpr auto kWaitEventNames = std::to_array<std::string_view>({
    "LWLock:other", "LWLock:ProcArray", "LWLock:XidGen", "LWLock:BufferMapping",
    "LWLock:BufferContent", "LWLock:BufFreelist", "LWLock:LockManager", "LWLock:LockFastPath",
    "LWLock:SInvalRead", "LWLock:SInvalWrite", "LWLock:SubtransSLRU", "LWLock:XactSLRU",
    "LWLock:WALInsert", "Lock:relation", "Lock:transactionid", "IPC:ProcarrayGroupUpdate",
    "IPC:XactGroupUpdate", "Timeout:SpinDelay"});
// clang-format on
static_assert(kWaitEventNames.size() == static_cast<int>(WaitEvent::kSpinDelay) + 1);

struct Waits {
  std::uint64_t count = 0;
  std::uint64_t nanoseconds = 0;  // until it ran again, so with any wait for a CPU

  // Two readings of the clock are small beside a sleep, and make no system call.
  template <typename Sleep>
  void add(Sleep sleep) {
    const auto start = std::chrono::steady_clock::now();
    sleep();
    ++count;
    nanoseconds += std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  }
};

}  // namespace procarray
