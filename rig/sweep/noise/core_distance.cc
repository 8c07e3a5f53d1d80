#include "rig/sweep/noise/core_distance.h"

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

std::vector<int> cpus_of(const Point& point) {
  std::vector<int> cpus;
  for (const Group& group : point.groups) {
    if (group.is_idle()) continue;
    for (const int cpu : !group.cpus.empty() ? group.cpus : allowed_cpus()) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace

std::optional<double> core_to_core_ns(const Point& point) {
  if (point.active_backends() < 2 || point.server.is_existing()) return std::nullopt;
  if (point.origin == kReal && point.runs_pgbench()) return std::nullopt;  // it is running already
  const std::vector<int> cpus = cpus_of(point);
  const auto [first, last] = std::ranges::minmax(cpus);
  if (first == last) return std::nullopt;

  alignas(128) std::atomic<int> ball = 0;
  const Nanos deadline = now() + kLongest;
  // The orchestrator forks, so the thread ends before this returns.
  const std::jthread partner([&, cpu = last] {
    try_to_allow_cpus(0, {cpu});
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
