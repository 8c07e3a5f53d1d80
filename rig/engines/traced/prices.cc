#include "rig/engines/traced/prices.h"

#include <algorithm>

namespace rig::traced {

Prices prices_for(const HostTime& host, double work, const Tally& tally, double operations,
                  const sim::Hardware& hardware) {
  const double scale = operations * work / host.whole();
  Prices prices{};

  // Calls were timed beside the model, which slows them, so they get no more than the kernel took.
  double in_calls = 0;
  for (int call = 0; call < kSync; ++call) in_calls += tally.host_time[call];
  const double call_scale = std::min(work / host.whole(), host.system * scale / in_calls);
  for (int call = 0; call < kCalls; ++call) {
    const double mean = 1.0 * tally.host_time[call] / tally.calls[call];
    prices.calls[call] = tally.calls[call] == 0 ? 1.0 * hardware.system_call / sim::kNanosecond
                                                : mean * (call == kSync ? 1 : call_scale);
  }

  // The model charges for misses and atomic operations itself. A loop runs at the machine's own
  // pace, and the rest of the time goes on code that is not in the core's caches.
  const double modelled = 1.0 * tally.cpu_time / sim::kNanosecond;
  const double computing =
      std::max(host.user * scale - modelled, host.user * scale / 4) * sim::kNanosecond;
  prices.looped = std::min<double>(hardware.access, computing / (tally.fresh + tally.looped));
  prices.fresh = (computing - prices.looped * tally.looped) / tally.fresh;
  const double rest =
      operations * work - modelled - computing / sim::kNanosecond - in_calls * call_scale;
  prices.round_trip = std::max(rest, 0.0) / std::max<std::int64_t>(tally.round_trips, 1);
  return prices;
}

}  // namespace rig::traced
