#pragma once

#include <algorithm>
#include <cstdint>

#include "procarray/backend.h"
#include "rig/workloads/pacer.h"
#include "rig/workloads/stage.h"

namespace rig {

// Times an emulated workload, in the worker. Only the workload's own code runs between readings of
// the clock. Short operations are timed in batches, so that the clock's cost stays near 1%. The
// last of each batch is also timed by itself, and those times give the percentiles.
class Meter {
 public:
  Meter(Stage& stage, Lane& lane, procarray::Backend& backend, const Pacer& pacer, int group,
        int group_count);

  // Repeats an operation for measure.duration; or, beside groups that run a count, for just as long
  // as they do, so that its figures are of the time that they overlap.
  // `between` runs untimed before each batch. For `period`, see Recorder.
  template <typename Operation, typename Between>
  void repeat(std::uint64_t period, Operation operation, Between between) {
    const auto run_batch = [&] {
      between();
      return time_steps(batch_, operation);
    };
    const auto warm_up = [&](Nanos length) {
      for (const Nanos until = now() + length; now() < until;) adapt(run_batch());
    };
    warm_up(kWarmUp);
    begin(0, period, 0);
    while (wait_until_due(batch_, true)) {
      if (turn_is_over()) {
        yield_turn();
        warm_up(kWarmUpAfterTurn);  // another trial has had the caches
        resume_counting();
      }
      record(batch_, run_batch());
    }
    end();
  }

  // As a server does between transactions, this one reads its messages between batches.
  template <typename Operation>
  void repeat(std::uint64_t period, Operation operation) {
    repeat(period, operation, [this] { backend_.begin(); });
  }

  struct Count {
    int operation = 0;
    std::int64_t total;
    std::int64_t planned = total;  // if `total` is only a sample
    std::int64_t per_step = 1;
    std::uint64_t period = 1;
  };

  // Runs step(first, n) until it has done count.total operations.
  template <typename Step>
  void count(const Count& count, Step step) {
    batch_ = 1;
    begin(count.operation, count.period, count.planned);
    for (std::int64_t done = 0; done < count.total;) {
      const std::int64_t first = done;
      const std::int64_t last = std::min(count.total, done + batch_ * count.per_step);
      wait_until_due(last - first, false);
      if (turn_is_over()) {
        yield_turn();
        resume_counting();
      }
      Interval batch = time_steps((last - first + count.per_step - 1) / count.per_step, [&] {
        step(done, std::min(count.per_step, last - done));
        done += count.per_step;
      });
      if (count.per_step > 1) batch.last_step_ns = 0;  // a transaction's operations end together
      record(last - first, batch);
    }
    end();
  }

  // The barrier. The calls above wait there if this has not.
  void wait_for_start();
  // Shows that a long set-up or transaction is not stuck.
  void beat() { lane_.beats.store(++beats_, std::memory_order_relaxed); }
  // For a workload whose children do its work.
  void count_childs_cpu(Nanos time) { add(lane_.childrens_cpu, time); }
  // After the workload has returned.
  void finish();

 private:
  static constexpr Nanos kShortestBatch = 4 * kMicrosecond;
  static constexpr Nanos kWarmUp = 2 * kMillisecond;
  static constexpr Nanos kWarmUpAfterTurn = 100 * kMicrosecond;

  struct Interval {
    Nanos start;
    Nanos end;
    Nanos last_step_ns;
  };

  // One call site, so that the last step runs the same instructions as the others.
  template <typename Step>
  static Interval time_steps(std::int64_t steps, Step step) {
    const Nanos start = now();
    Nanos before_last = start;
    for (std::int64_t left = steps; left > 0; --left) {
      step();
      if (left == 2) [[unlikely]]
        before_last = now();
    }
    const Nanos end = now();
    return {start, end, std::max<Nanos>(end - before_last, 1)};
  }

  // Only this worker writes to its lane.
  static void add(std::atomic<Nanos>& sum, Nanos time) {
    sum.store(sum.load(std::memory_order_relaxed) + time, std::memory_order_relaxed);
  }

  void begin(int operation, std::uint64_t period, std::uint64_t planned);
  void end();
  void adapt(Interval batch);
  void record(std::int64_t ops, Interval batch);
  // Returns false if `may_stop` and the time is up.
  bool wait_until_due(std::int64_t ops, bool may_stop);
  bool time_is_up(Nanos time) const;
  bool turn_is_over() const { return time_ - turn_start_ >= turn_length_; }
  void yield_turn();
  void wait_for_turn();
  void resume_counting();
  void pause_counting();

  Stage& stage_;
  Lane& lane_;
  procarray::Backend& backend_;
  Pacer pacer_;
  int group_;
  int group_count_;
  Lane::Operation* current_ = nullptr;
  procarray::Counters counters_before_;
  bool is_counting_ = false;
  bool has_run_ = false;
  std::int64_t batch_ = 1;
  std::uint64_t beats_ = 0;
  std::uint32_t turn_ = 0;
  Nanos turn_start_ = 0;
  Nanos turn_length_ = 0;
  Nanos earlier_turns_ = 0;
  Nanos time_ = 0;  // of the last reading of the clock
  Nanos due_ = 0;   // of the next batch
};

}  // namespace rig
