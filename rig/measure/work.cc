#include "rig/measure/work.h"

#include <algorithm>

#include "rig/base/clock.h"

namespace rig {

// Each step needs the last one's result, so a neighbour on the same core hardly slows it.
[[gnu::noinline]] void Work::run_steps(std::int64_t steps) {
  std::uint64_t value = 3;
  for (; steps > 0; --steps) {
    value = value * value + 1;
    asm volatile("" : "+r"(value));
  }
}

double Work::steps_per_nanosecond() {
  static const double steps_per_ns = [] {
    constexpr std::int64_t kSteps = 50'000;
    Nanos fastest = kForever;
    for (int attempt = 0; attempt < 30; ++attempt) {  // an interrupt may hit some
      const Nanos start = now();
      run_steps(kSteps);
      fastest = std::min(fastest, now() - start);
    }
    return 1.0 * kSteps / std::max<Nanos>(fastest, 1);
  }();
  return steps_per_ns;
}

}  // namespace rig
