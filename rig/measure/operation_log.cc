#include "rig/measure/operation_log.h"

#include <algorithm>
#include <cmath>

namespace rig {

OperationLog::OperationLog(const Quota& quota, const Pacer& pacer)
    : recorder(quota.period,
               pacer.is_open_loop() ? Recorder::Loop::kOpen : Recorder::Loop::kClosed),
      planned(quota.planned) {}

void OperationLog::end(Nanos time) {
  ended = time;
  recorder.finish();
}

Measurement join_logs(const Group& group, std::size_t operation,
                      const std::vector<const OperationLog*>& logs, const Timetable& timetable) {
  Measurement all{group.name, group.workload.operations[operation].name};
  const Nanos deadline = group.is_timed() && !group.is_paced() ? timetable.deadline() : kForever;
  Nanos began = kForever;
  Nanos ended = 0;
  Nanos busy = 0;
  double late_ops = 0;
  double parent_locks = 0;
  for (const OperationLog* log : logs) {
    all.parent_locked_ns += log->parent_locked_ns;
    parent_locks += log->parent_locks;
    log->recorder.add_to(all);
    all.planned_ops += log->planned;
    began = std::min(began, log->began);
    // Beside a short run, a last sleep until an arrival that never came is long.
    const bool has_overslept = timetable.rolls_in && group.rate > 0 && group.is_timed();
    ended = std::max(ended, has_overslept ? std::max(timetable.deadline(), log->recorder.last_end())
                                          : log->ended);
    busy += log->recorder.busy_ns() + log->failing;
    const double late = log->recorder.ops_after(deadline);
    if (timetable.rolls_in) {
      const bool began_in_it = log->began >= timetable.turn_start && log->began < deadline;
      late_ops += began_in_it ? 0 : log->recorder.ops_after(log->began);  // it has one batch
    } else {
      // A transaction that is under way may have done nothing yet but queue for a lock.
      late_ops += group.workload.is_uniform ? late : std::ceil(late);
    }
  }
  all.parent_locked_ns /= std::max(parent_locks, 1.0);
  if (!timetable.is_busy && !group.is_paced()) {
    all.window_ns = busy;  // a lone loop may have paused for other trials' turns
  } else if (timetable.rolls_in && deadline < kForever) {
    all.window_ns = late_ops == all.ops
                        ? ended - timetable.turn_start
                        : 1.0 * (deadline - timetable.turn_start) * all.ops / (all.ops - late_ops);
  } else if (ended <= deadline || late_ops == all.ops) {
    all.window_ns = ended - began;
  } else {
    // After the deadline only stragglers run, and one that sleeps in a spinlock's back-off may take
    // longer than all the rest of the repetition. So the rate is that up to the deadline, and the
    // window is what all the operations take at that rate.
    all.window_ns = 1.0 * (deadline - began) * all.ops / (all.ops - late_ops);
    // Or it may be nearly done. Either way, all of them ended within the whole run.
    if (!group.workload.is_uniform) all.window_ns = std::min(all.window_ns, ended - began);
  }
  return all;
}

Measurement replay_of(const Point& point, const std::vector<Measurement>& measured, Nanos busy) {
  Measurement all{kReplay, kReplay};
  for (const Measurement& each : measured) {
    if (!std::ranges::find(point.groups, each.group, &Group::name)->is_replayed()) continue;
    all.ops += each.ops;
    all.samples += each.samples;
  }
  if (all.ops == 0) return all;
  all.latency_ns = all.window_ns = std::max<Nanos>(busy, 1);
  all.min_ns = all.max_ns = all.latency_ns / all.ops;
  all.slices = {{all.ops, all.window_ns, 0}};
  all.histogram[bin_of(all.max_ns)] = all.ops;
  all.counts_waits = true;
  return all;
}

}  // namespace rig
