#include "rig/workloads/meter.h"

#include <sys/prctl.h>

#include "procarray/shm/wakeup.h"

namespace rig {
namespace {

constexpr Nanos kLongestSleep = 5 * kMillisecond;
// Waking takes far longer than most operations, and would count as their latency.
constexpr Nanos kSpinBeforeArrival = 200 * kMicrosecond;

}  // namespace

Meter::Meter(Stage& stage, Lane& lane, procarray::Backend& backend, const Pacer& pacer, int group,
             int group_count)
    : stage_(stage),
      lane_(lane),
      backend_(backend),
      pacer_(pacer),
      group_(group),
      group_count_(group_count) {
  if (pacer_.is_paced()) prctl(PR_SET_TIMERSLACK, 1);
}

void Meter::wait_for_turn() {
  lane_.is_waiting = true;
  stage_.arrive();
  while (stage_.turn.load() == turn_) procarray::futex_wait(stage_.turn, turn_);
  ++turn_;
  lane_.is_waiting = false;
  turn_start_ = stage_.turn_start;
  turn_length_ = stage_.turn_length;
  time_ = now();
}

void Meter::wait_for_start() {
  if (turn_ == 0) wait_for_turn();
}

void Meter::yield_turn() {
  pause_counting();
  earlier_turns_ += time_ - turn_start_;
  wait_for_turn();
}

void Meter::resume_counting() { counters_before_ = backend_.counters(); }

void Meter::pause_counting() {
  for (const procarray::CounterField& field : procarray::kCounterFields) {
    current_->counters.*field.member +=
        backend_.counters().*field.member - counters_before_.*field.member;
  }
}

void Meter::begin(int operation, std::uint64_t period, std::uint64_t planned) {
  current_ = &lane_.operations[operation];
  current_->recorder =
      Recorder(period, pacer_.is_open_loop() ? Recorder::Loop::kOpen : Recorder::Loop::kClosed);
  current_->planned = planned;
  is_counting_ = planned > 0;
  wait_for_start();
  if (operation > 0 && group_count_ > 1) {
    lane_.is_waiting = true;
    time_ = stage_.wait_for_group(group_, group_count_);
    lane_.is_waiting = false;
  }
  due_ = current_->began = operation == 0 && stage_.is_busy ? turn_start_ : time_;
  pacer_.begin(due_);
  resume_counting();
}

void Meter::end() {
  pause_counting();
  current_->ended = time_;
  current_->split = backend_.laps().totals();
  current_->recorder.finish();
}

void Meter::finish() {
  if (is_counting_ && --stage_.counting == 0) stage_.counted_until = now();
  lane_.has_finished = true;
  lane_.is_waiting = true;
  stage_.arrive();
}

// An odd size keeps the last of a batch out of step with costs that recur at a power of two.
void Meter::adapt(Interval batch) {
  if (!pacer_.is_paced() && batch.end - batch.start < kShortestBatch) batch_ = 2 * batch_ + 1;
}

void Meter::record(std::int64_t ops, Interval batch) {
  time_ = std::max(batch.end, batch.start + 1);  // a coarse clock may not have moved
  has_run_ = true;
  // A lone loop waits for nobody, but may have paused for another trial's turn.
  const Nanos due = stage_.is_busy || pacer_.is_paced() ? due_ : batch.start;
  const Nanos untimed = current_->recorder.add(
      {static_cast<std::uint64_t>(ops), due, batch.start, time_, batch.last_step_ns});
  pacer_.postpone(untimed);
  due_ = time_ + untimed;
  adapt(batch);
  beat();
}

bool Meter::time_is_up(Nanos time) const {
  if (stage_.counting.load(std::memory_order_relaxed) > 0) return false;
  return (stage_.has_counted_groups && has_run_) ||
         earlier_turns_ + time - turn_start_ >= stage_.duration;
}

bool Meter::wait_until_due(std::int64_t ops, bool may_stop) {
  // A closed loop always does one step, however late the scheduler lets it begin.
  may_stop &= has_run_ || pacer_.is_open_loop();
  if (!pacer_.is_paced()) return !(may_stop && time_is_up(time_));
  due_ = pacer_.next(due_, ops);
  const Nanos spin = stage_.cores_to_spare ? kSpinBeforeArrival : 0;
  for (;;) {
    time_ = now();
    if (may_stop && time_is_up(time_)) return false;
    if (time_ >= due_) return true;
    if (due_ - time_ <= spin) continue;
    const timespec length{0, std::min(due_ - time_ - spin, kLongestSleep)};
    nanosleep(&length, nullptr);
    add(lane_.paused, length.tv_nsec);
    beat();
  }
}

}  // namespace rig
