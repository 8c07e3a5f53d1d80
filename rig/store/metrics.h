#pragma once

// The table of saved figures. The saved format, a row's value and the CSV's column all follow from
// a row here. An engine sets a figure by its name, and a name that is not here does not compile.

#include <cmath>
#include <map>
#include <string>
#include <string_view>

namespace rig {

struct Metric {
  // Each repetition has one for each operation, one in all, or one for each group.
  enum Scope { kOperation, kRepetition, kGroup };
  // How the repetitions make a row's value. The last divides their sum by their operations.
  enum Total { kMedian, kMean, kSum, kPerOperation };

  const char* name;  // as it is saved; it ends in its unit, unless it is a count or a flag
  Scope scope;
  Total total;
  const char* column = nullptr;  // in CSV and JSON, if it has one
};

// clang-format off
inline constexpr Metric kMetrics[] = {
    {"work_ns",               Metric::kOperation,  Metric::kMedian, "work_ns"},
    {"cpu_share",             Metric::kOperation,  Metric::kMean},  // of the backends' time
    {"wait_samples",          Metric::kOperation,  Metric::kSum},   // of a real backend's wait event
    // The mean, over transactions that drop partitions.
    {"parent_locked_ns",      Metric::kOperation,  Metric::kMedian, "parent_locked_ns"},
    // Cache lines that came from another core, or were taken from one; and the waits for them.
    {"transfers",             Metric::kOperation,  Metric::kPerOperation, "transfers_per_op"},
    {"transfer_ns",           Metric::kOperation,  Metric::kPerOperation, "transfer_ns"},
    {"atomics",               Metric::kOperation,  Metric::kPerOperation, "atomics_per_op"},
    {"shared_accesses",       Metric::kOperation,  Metric::kPerOperation, "shared_accesses_per_op"},
    // Of a standby's replay: how long after the primary it ended, and how long the primary took.
    {"lag_ns",                Metric::kOperation,  Metric::kMedian, "lag_ns"},
    {"primary_ns",            Metric::kOperation,  Metric::kMedian},
    {"held_primary_back",     Metric::kOperation,  Metric::kSum},  // there was no more room for WAL
    // Of a replay that began only when the primary had finished: the time that it had no CPU for.
    {"replay_waited_ns",      Metric::kOperation,  Metric::kPerOperation},
    // The most weak locks on tables and indexes that one of a script's backends was seen to hold.
    {"locks_held",            Metric::kGroup,      Metric::kMedian, "locks_held"},
    {"backend_bytes",         Metric::kGroup,      Metric::kMedian, "backend_bytes"},
    {"shared_bytes",          Metric::kRepetition, Metric::kMedian, "shared_bytes"},
    {"idle_cpu_ns",           Metric::kRepetition, Metric::kMedian, "idle_cpu_ns"},
    {"cache_resets",          Metric::kRepetition, Metric::kMedian, "cache_resets"},
    {"xids_completed",        Metric::kRepetition, Metric::kMedian},
    // Of a real server and its standby, from pg_stat_slru. The last two have an SLRU for their group.
    {"slru_hits",             Metric::kRepetition, Metric::kMedian, "slru_hits"},
    {"slru_reads",            Metric::kRepetition, Metric::kMedian, "slru_reads"},
    {"hits_of_slru",          Metric::kGroup,      Metric::kMedian},
    {"reads_of_slru",         Metric::kGroup,      Metric::kMedian},
    {"placements",            Metric::kRepetition, Metric::kMedian},  // that the scans' code has
    // See rig/run/noise/.
    {"core_to_core_ns",       Metric::kRepetition, Metric::kMedian, "core_to_core_ns"},
    {"core_to_core_after_ns", Metric::kRepetition, Metric::kMedian},
    {"waited_ns",             Metric::kRepetition, Metric::kMedian},
    {"ran_on_ns",             Metric::kRepetition, Metric::kMedian},
    // Of a simulation.
    {"simulated_ns",          Metric::kRepetition, Metric::kMedian, "simulated_ns"},
    {"too_short",             Metric::kRepetition, Metric::kMedian},
    {"threads",               Metric::kRepetition, Metric::kMedian},
    {"accesses",              Metric::kRepetition, Metric::kMedian},
    {"host_cpu_ns",           Metric::kRepetition, Metric::kMedian},
    {"handovers",             Metric::kRepetition, Metric::kMedian},  // from one traced process to another
};
// clang-format on

class MetricName {
 public:
  MetricName(const Metric& metric) : metric_(&metric) {}
  consteval MetricName(const char* name) : metric_(kMetrics) {
    while (std::string_view(metric_->name) != name) ++metric_;
  }
  const Metric* operator->() const { return metric_; }
  // The key that it is saved under.
  std::string key(const std::string& group = "") const {
    return metric_->scope == Metric::kGroup ? metric_->name + ("." + group) : metric_->name;
  }

 private:
  const Metric* metric_;
};

using NumberMap = std::map<std::string, double>;
// NaN, or `otherwise`, if it is absent.
inline double number_in(const NumberMap& numbers, const std::string& name, double otherwise = NAN) {
  return numbers.contains(name) ? numbers.at(name) : otherwise;
}

// Values of metrics. One that does not apply is absent.
struct Figures {
  double& operator[](MetricName name) { return values[name.key()]; }
  double get(MetricName name, double otherwise = NAN) const {
    return number_in(values, name.key(), otherwise);
  }
  bool has(MetricName name) const { return values.contains(name.key()); }

  NumberMap values;
};

}  // namespace rig
