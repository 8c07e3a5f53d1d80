#include "rig/engines/simulator/stopwatch.h"

#include <algorithm>
#include <numeric>

namespace rig::sim {
namespace {

// A group that starves, or a queue for the threads that is slow to go round, gets this many times
// the usual effort.
constexpr std::uint64_t kMostEfforts = 25;
constexpr std::uint64_t kPacedBatches = 400;

}  // namespace

std::uint64_t Stopwatch::batches_wanted(const Enough& enough, std::uint64_t backends) const {
  return std::max(enough.per_backend * backends,
                  enough.per_busy_thread * std::min(backends, threads_));
}

bool Stopwatch::loops_have_had(const Enough& enough, const Progress& progress) const {
  std::uint64_t backends = 0;
  for (std::size_t i = 0; i < point_.groups.size(); ++i) {
    const Group& group = point_.groups[i];
    if (!rolls_in(group)) continue;
    if (progress.batches[i] < batches_wanted(enough, group.count)) return false;
    backends += group.count;
  }
  return backends <= threads_ || progress.turns >= enough.per_backend * (backends - threads_);
}

bool Stopwatch::paced_groups_have_had_enough(const Progress& progress) const {
  for (std::size_t i = 0; i < point_.groups.size(); ++i) {
    const Group& group = point_.groups[i];
    if (group.is_paced() &&
        progress.batches[i] < std::max(kPacedBatches, kTimed.per_backend * group.count))
      return false;
  }
  return true;
}

// Never before the backends as a whole have had their share, however dear an operation is.
bool Stopwatch::is_too_dear(const Enough& enough, const Progress& progress) const {
  return progress.effort >= kMostEfforts * enough.effort &&
         std::reduce(progress.batches.begin(), progress.batches.end()) >=
             batches_wanted(enough, point_.active_backends());
}

bool Stopwatch::ends_warm_up(const Progress& progress) const {
  if (std::ranges::none_of(point_.groups, rolls_in)) return true;
  const bool is_spent = progress.effort >= kWarmUp.effort;
  const bool is_long = progress.length >= point_.measure.duration;
  return (loops_have_had(kWarmUp, progress) ? is_spent || is_long : is_spent && is_long) ||
         is_too_dear(kWarmUp, progress) || progress.length >= kLongest;
}

bool Stopwatch::ends_timed_part(const Progress& progress) const {
  const bool is_long = progress.length >= point_.measure.duration;
  if (point_.settings.given("measure.duration") != nullptr) return is_long;
  const bool is_spent = progress.effort >= kTimed.effort;
  const bool has_had = loops_have_had(kTimed, progress);
  return (is_long ? has_had || is_spent
                  : has_had && is_spent && paced_groups_have_had_enough(progress)) ||
         is_too_dear(kTimed, progress) || progress.length >= kLongest;
}

bool Stopwatch::is_too_short(const Progress& progress) const {
  return !loops_have_had(kTimed, progress) ||
         (progress.length < point_.measure.duration && !paced_groups_have_had_enough(progress));
}

}  // namespace rig::sim
