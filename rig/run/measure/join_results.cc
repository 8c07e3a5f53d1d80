#include "rig/run/measure/control_block.h"

#include <algorithm>

namespace rig {

void add_counts(const Counts& part, const procarray::Cluster& cluster, Measurement& measurement) {
  for (const procarray::CounterField& field : procarray::kCounterFields)
    measurement.counters[std::string(field.name)] += part.counters.*field.member;
  for (std::size_t i = 0; i < cluster->design_counters.size(); ++i)
    measurement.counters[std::string(cluster->design_counters[i])] += part.counters.of_designs[i];
  for (std::size_t i = 0; i < part.counters.waits.size(); ++i) {
    const procarray::Waits& waits = part.counters.waits[i];
    if (waits.count == 0) continue;
    const std::string event(procarray::kWaitEventNames[i]);
    measurement.waits[event] += waits.count;
    measurement.wait_shares[event] += waits.nanoseconds;
  }
  if (part.counters.shared_accesses > 0) {
    measurement.figures["shared_accesses"] += part.counters.shared_accesses;
    measurement.figures["atomics"] += part.counters.atomics;
  }
  if (part.counters.transfers > 0) {
    measurement.figures["transfers"] += part.counters.transfers;
    measurement.figures["transfer_ns"] += part.counters.transfer_picoseconds / 1000.0;
  }
  if (std::ranges::max(part.split) == 0) return;
  for (std::size_t phase = 0; phase < part.split.size(); ++phase)
    measurement.split[std::string(procarray::kPhaseNames[phase])] += part.split[phase];
}

std::vector<Measurement> join_results(const Point& point, const procarray::Cluster& cluster,
                                      const Timetable& timetable,
                                      std::span<const WorkerResults> results,
                                      const std::function<double(const Group&)>& cpu_time_of) {
  std::vector<Measurement> all;
  std::span<const WorkerResults> rest = results;
  for (const Group& group : point.groups) {
    if (group.is_idle()) continue;
    const std::span<const WorkerResults> workers = rest.first(group.count);
    rest = rest.subspan(group.count);
    const std::size_t operations = group.workload.operations.size();
    double lifetimes = 0;
    for (const WorkerResults& worker : workers)
      lifetimes += worker.operations[operations - 1].log.ended - timetable.turn_start;
    for (std::size_t operation = 0; operation < operations; ++operation) {
      std::vector<const OperationLog*> logs;
      for (const WorkerResults& worker : workers) logs.push_back(&worker.operations[operation].log);
      Measurement& measurement = all.emplace_back(join_logs(group, operation, logs, timetable));
      for (const WorkerResults& worker : workers)
        add_counts(worker.operations[operation], group.is_on_standby ? *cluster.standby() : cluster,
                   measurement);
      double spent = 0;  // as the window does, this leaves out a lone loop's pauses
      for (const OperationLog* log : logs)
        spent +=
            point.is_busy || group.is_paced() ? log->ended - log->began : measurement.window_ns;
      for (auto& share : measurement.wait_shares) share.second /= std::max(spent, 1.0);
      measurement.figures["work_ns"] = group.work_of(operation);
      if (point.is_busy) measurement.figures["cpu_share"] = cpu_time_of(group) / lifetimes;
    }
  }
  return all;
}

}  // namespace rig
