#include "rig/measure/core_to_core.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "rig/base/cpus.h"

namespace rig {
namespace {

constexpr int kBursts = 8;  // an interrupt may hit some
constexpr int kRoundTripsPerBurst = 200;
constexpr Nanos kLongest = 20 * kMillisecond;

// Moves the ball from `mine` to the next number. Returns false if the time runs out first.
bool hit(std::atomic<int>& ball, int mine, Nanos deadline) {
  for (int tries = 1;; ++tries) {
    if (int expected = mine; ball.compare_exchange_strong(expected, mine + 1)) return true;
    if (tries % 4096 == 0 && now() > deadline) return false;
  }
}

}  // namespace

std::optional<double> core_to_core_ns(int first, int last) {
  alignas(128) std::atomic<int> ball = 0;
  const Nanos deadline = now() + kLongest;
  // The orchestrator forks, so the thread ends before this returns.
  const std::jthread partner([&] {
    try_to_allow_cpus(0, {last});
    for (int trip = 0; trip < kBursts * kRoundTripsPerBurst && hit(ball, 2 * trip + 1, deadline);)
      ++trip;
  });
  const Confinement confinement({first});
  Nanos fastest = kForever;
  for (int trip = 0; trip < kBursts * kRoundTripsPerBurst;) {
    const Nanos start = now();
    for (const int end = trip + kRoundTripsPerBurst; trip < end; ++trip) {
      if (!hit(ball, 2 * trip, deadline)) return std::nullopt;
    }
    fastest = std::min(fastest, now() - start);
  }
  return fastest / (2.0 * kRoundTripsPerBurst);
}

}  // namespace rig
