// How much of the user's server this host can really run.

#include "rig/studies/advise/ask.h"

#include <algorithm>

#include "rig/base/cpus.h"
#include "rig/engines/table/engines.h"
#include "rig/run/plan.h"

namespace rig {
namespace {

// Every repetition starts its server and its crowd anew, and past these that takes too long.
constexpr std::int64_t kLargestCrowd = 5000;
constexpr std::int64_t kLargestPool = 16 << 17;  // 16 GB
constexpr std::int64_t kSmallestPool = 1 << 14;

}  // namespace

RealSizes sizes_that_fit(const Setup& setup, bool has_standby) {
  raise_soft_limits();
  const std::vector<Limit> limits = read_limits();
  const std::string& engine_name = schema().engine_like({.runs_postgres = true});
  EventLoop loop;
  const std::unique_ptr<Engine> engine = make_engine(engine_name, loop);
  const auto fits = [&](std::int64_t pool, std::int64_t slots, std::int64_t crowd) {
    Settings settings;
    for (const auto& [key, text] : std::map<std::string, std::string>{
             {"engine", engine_name},
             {"standby.enabled", has_standby ? "true" : "false"},
             {"server.shared_buffers", std::to_string(pool)},
             {"server.max_connections", std::to_string(slots)},
             {"server.max_locks_per_transaction", std::to_string(setup.real_locks())},
             {"groups.crowd.workload", "idle"},
             {"groups.crowd.count", std::to_string(crowd)}})
      settings[key] = parse_value(schema().find_key(key), text);
    return fits_with_room(engine->resources(make_point(schema(), settings)), limits);
  };

  // As many clients for each core as the user's server has.
  const double share_of_cores =
      1.0 * allowed_cpus().size() / std::max<std::int64_t>(setup.cores, 1);
  RealSizes real{
      .shared_buffers = std::min(setup.shared_buffers, kLargestPool),
      .clients = std::min<std::int64_t>(setup.active, std::ceil(setup.active * share_of_cores))};
  const std::int64_t taken = real.clients + kRigsOwnSlots;
  real.crowd = std::clamp<std::int64_t>(std::max(setup.max_connections - setup.active, setup.open),
                                        1, kLargestCrowd);
  real.slots = std::max(setup.max_connections, taken + real.crowd);
  while (real.slots > 2 * taken + 2 && !fits(kSmallestPool, real.slots, 1)) real.slots /= 2;
  real.crowd = std::min(real.crowd, real.slots - taken);
  while (real.crowd > 1 && !fits(kSmallestPool, real.slots, real.crowd))
    real.crowd = real.crowd * 3 / 4;
  while (real.shared_buffers > kSmallestPool && !fits(real.shared_buffers, real.slots, 1))
    real.shared_buffers /= 2;
  return real;
}

}  // namespace rig
