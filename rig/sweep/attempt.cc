#include "rig/sweep/attempt.h"

#include <algorithm>
#include <utility>

#include "rig/base/cpus.h"
#include "rig/base/errors.h"
#include "rig/sweep/core_distance.h"
#include "rig/sweep/plan.h"
#include "rig/workloads/workloads.h"

namespace rig {
namespace {

// Far shorter than a host's slow spells, and long enough for several slices.
constexpr Nanos kTurn = 20 * kMillisecond;
// So many operations will meet a quiet moment by themselves.
constexpr std::int64_t kManyOperations = 10'000;

std::int64_t counted_operations(const Point& point) {
  std::int64_t sum = 0;
  for (const Group& group : point.groups()) sum += workload_of(group).needs(group).operations;
  return sum;
}

}  // namespace

Attempt::Attempt(const Point& point, bool takes_turns, Repetition heading)
    : point_(point),
      takes_turns_(takes_turns),
      duration_(point.settings.integer("measure.duration")),
      patience_(point.settings.integer("measure.patience")),
      can_run_on_(takes_turns && counted_operations(point) == 0 && duration_ > kTurn),
      result_(std::move(heading)) {}

void Attempt::start(Engine& engine, std::uint32_t seed) {
  step([&] { trial_ = engine.start(point_, seed); });
}

bool Attempt::needs_one_cpu() const { return has_one_closed_loop(point_); }

Nanos Attempt::patience_at_start() const {
  const bool waits =
      needs_one_cpu() && !can_run_on_ && counted_operations(point_) <= kManyOperations;
  return waits ? patience_ - duration_ : 0;
}

// One that has no whole slice yet is slow by nature, and would stay so.
bool Attempt::wants_to_run_on(const Scout& scout) const {
  return can_run_on_ && is_running() && scout.allowance(patience_ - ran_on_) > 0 &&
         trial_->quietest() < kForever && !scout.is_quiet(trial_->quietest());
}

// A crowd that wakes must not push aside a backend that can no longer move away.
void Attempt::move_to(std::optional<int> cpu) {
  if (std::ranges::any_of(point_.groups(),
                          [](const Group& group) { return group.contains("cpus"); }))
    return;
  std::vector<int> others = allowed_cpus();
  trial_->keep_to(cpu ? std::vector{*cpu} : others);
  if (cpu && !takes_turns_ && std::erase(others, *cpu) > 0 && !others.empty())
    trial_->keep_idle_to(others);
}

void Attempt::take_turn(std::optional<int> cpu, bool runs_on) {
  if (!is_running()) return;
  runs_on &= can_run_on_ && ran_on_ < patience_;
  if (runs_on && is_past_its_end()) ran_on_ += kTurn;
  given_ += kTurn;
  step([&] {
    move_to(cpu);
    const std::optional<double> before = core_to_core_ns(point_);
    has_finished_ = trial_->take_turn(takes_turns_ ? kTurn : kForever, runs_on);
    if (const std::optional<double> after = core_to_core_ns(point_); before && after)
      result_.usage.insert({{"core_to_core_ns", *before}, {"core_to_core_after_ns", *after}});
  });
}

Repetition Attempt::finish() {
  if (trial_) step([&] { collect(trial_->finish()); });
  step([&] { trial_.reset(); });
  return std::move(result_);
}

void Attempt::step(const std::function<void()>& work) {
  const Nanos start = now();
  try {
    work();
  } catch (const std::exception& error) {
    trial_.reset();
    result_.status = kFailed;
    result_.cause = error.what();
  }
  result_.wall_ns += now() - start;
}

void Attempt::collect(Repetition measured) {
  for (const Measurement& measurement : measured.measurements) {
    if (measurement.ops > 0) continue;
    throw PointFailure("no operation of group " + measurement.group +
                       " arrived in time; raise its rate, or measure.duration");
  }
  result_.server = std::move(measured.server);
  result_.usage.merge(measured.usage);
  if (ran_on_ > 0) result_.usage["ran_on_ns"] = ran_on_;
  result_.measurements = std::move(measured.measurements);
}

void run_together(std::vector<Attempt>& attempts, Scout& scout) {
  Nanos patience = 0;
  for (const Attempt& attempt : attempts)
    patience = std::max(patience, attempt.patience_at_start());
  if (patience > 0) scout.wait_for_quiet(patience);

  const bool needs_one_cpu = std::ranges::all_of(attempts, &Attempt::needs_one_cpu);
  while (std::ranges::any_of(attempts, &Attempt::is_running)) {
    const bool runs_on = std::ranges::any_of(
        attempts, [&](const Attempt& attempt) { return attempt.wants_to_run_on(scout); });
    const std::optional<int> cpu = needs_one_cpu ? scout.choose_cpu() : std::nullopt;
    for (Attempt& attempt : attempts) {
      const Nanos start = now();
      const bool is_extra = runs_on && attempt.is_past_its_end();
      attempt.take_turn(cpu, runs_on);
      if (is_extra) scout.count_as_waiting(now() - start);
    }
  }
}

}  // namespace rig
