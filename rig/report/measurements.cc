// The tables of each operation: times, throughput, counters and the split of a drop.

#include "procarray/counters.h"
#include "rig/base/units.h"
#include "rig/report/sections.h"
#include "rig/report/tables.h"

namespace rig {
namespace {

std::string time_or_nothing(const NumberMap& times, const std::string& name) {
  return times.contains(name) ? format_time(times.at(name), "") : "";
}

Column percentile(const std::string& name, const std::string& meaning = "") {
  return {name == "p999" ? "p99.9" : name, meaning,
          [=](const Row& row) { return time_or_nothing(row.percentiles, name); }};
}

Column mean_column() {
  return {"mean", "the average over every operation, waits included",
          [](const Row& row) { return format_time(row.mean_ns, ""); }};
}

// The figure that the findings go by comes first, with its interval.
std::vector<Column> main_columns(const Summary& summary, const OperationRows& operation) {
  const bool leads_with_rate = operation.leads_with_rate(summary);
  const bool is_fastest = operation.basis == Basis::kFastestSlice;
  const Column rate{"per second", "operations of the whole group", [=](const Row& row) {
                      if (row.is_falling())
                        return format_rate(row.falling_rates.front().value) + " falling to " +
                               format_rate(row.falling_rates.back().value);
                      return rate_cell(leads_with_rate ? row.rate : Estimate{row.rate.value});
                    }};
  const auto cost = [=](const Row& row) {
    if (row.is_falling()) return std::string();
    return time_cell(leads_with_rate ? Estimate{row.cost.value} : row.cost);
  };
  std::vector<Column> columns;
  if (is_fastest) {
    columns = {{"fastest",
                "the time of an operation in the least disturbed slice, of 2 ms or more, of a "
                "repetition; it is not an average",
                cost},
               mean_column(),
               rate};
  } else if (leads_with_rate) {
    columns = {rate,
               {"each",
                "the group's backends divided by its throughput: how long one of them takes per "
                "operation, waits included",
                cost}};
  } else {
    columns = {
        {"latency",
         "the mean time from when an operation was due until it ended; think time is not in it",
         cost},
        {"offered", "the group's rate, in operations a second",
         [](const Row& row) { return row.group.rate > 0 ? format_rate(row.group.rate) : ""; }},
        rate};
  }
  columns.push_back(
      {"p99", "99% of operations took no longer; likewise p50, p90 and p99.9", [=](const Row& row) {
         return std::isnan(row.p99.value)
                    ? ""
                    : time_cell(is_fastest ? Estimate{row.p99.value} : row.p99);
       }});
  columns.push_back(percentile("p999"));
  columns.push_back(
      {"work", "the private computing that an emulated or simulated backend did per operation",
       [](const Row& row) { return row.is_prediction() ? format_time(row.work_ns(), "") : ""; }});
  return columns;
}

std::vector<Column> replay_columns() {
  return {{"replay", "the startup process's time for one of the primary's operations",
           [](const Row& row) { return time_cell(row.cost); }},
          {"limit", "the most operations a second that it could replay at that",
           [](const Row& row) { return format_rate(row.rate.value); }},
          {"primary", "the operations a second that the primary did",
           [](const Row& row) { return format_rate(row.primary_rate()); }},
          {"lag", "how long after the end of the primary's work the standby had replayed it all",
           [](const Row& row) { return format_time(row.figure("lag_ns"), ""); }}};
}

std::vector<Column> failure_columns() {
  const auto count = [](const char* title, const char* name, const char* meaning) {
    return Column{title, meaning, [=](const Row& row) {
                    return row.failures.contains(name) ? format_count(row.failures.at(name)) : "";
                  }};
  };
  return {count("deadlocks", kDeadlocks,
                "transactions that a deadlock ended for good; they are in no rate or latency"),
          count("serialization failures", kSerializationFailures,
                "transactions that such a failure ended for good; they are in no rate or latency"),
          count("retries", kRetries,
                "tries after the first, as max_tries allows; a latency includes them")};
}

std::vector<Column> total_columns() {
  return {
      {"count", "the operations that the whole group was given",
       [](const Row& row) {
         return std::isnan(row.total.value) ? "" : format_count(row.planned_ops);
       }},
      {"timed", "those of them that were run; the total is extrapolated from these",
       [](const Row& row) { return row.is_extrapolated() ? format_count(row.ops) : ""; }},
      {"total", "the time from the start until the group had done its count",
       [](const Row& row) {
         if (std::isnan(row.total.value)) return std::string();
         return time_cell(row.total) + (row.is_extrapolated() ? " (extrapolated)" : "");
       }},
      {"parent locked",
       "how long each transaction kept the partitions' parent from all queries. On a real "
       "server this ends where its commit begins, so it is a little short",
       [](const Row& row) {
         return std::isnan(row.figure("parent_locked_ns"))
                    ? ""
                    : format_time(row.figure("parent_locked_ns"), "");
       }},
  };
}

std::vector<Column> latency_columns(const OperationRows& operation) {
  std::vector<Column> columns = {
      percentile("p50"), percentile("p90"),
      percentile(
          "max",
          "no operation took longer; where several were timed together, it is their whole time")};
  if (operation.basis == Basis::kThroughput) columns.insert(columns.begin(), mean_column());
  return columns;
}

std::vector<Column> batch_columns() {
  std::vector<Column> columns = {
      {"batch",
       "operations that could only be timed together, as in one request or one transaction. One "
       "slow operation hardly moves a batch's mean, so these are not latencies",
       [](const Row& row) {
         return row.batch_percentiles.empty() ? "" : format_count(row.ops_per_sample);
       }}};
  for (const std::string name : {"p50", "p99", "max"})
    columns.push_back({"batch " + name, "", [=](const Row& row) {
                         return time_or_nothing(row.batch_percentiles, name);
                       }});
  return columns;
}

std::vector<Column> counter_columns(const Summary& summary) {
  const auto counter = [](const std::string& title, const std::string& name, const char* meaning) {
    return Column{title, meaning, [=](const Row& row) {
                    return row.counters.contains(name) ? format_count(row.counters.at(name)) : "";
                  }};
  };
  const auto reuse = [](const Row& row) {
    const double share = row.share_reused();
    return std::isnan(share) ? "" : format_percent(share);
  };
  const auto shared_memory = [&](const Row& row) {
    const Figures& usage = summary.outcomes[row.point].repetitions.front()->usage;
    return usage.has("shared_bytes") ? format_bytes(usage.get("shared_bytes")) : "";
  };
  const auto resets = [&](const Row& row) {
    const double count = summary.outcomes[row.point].usage("cache_resets");
    return std::isnan(count) || !(number_in(row.counters, "messages") > 0)
               ? ""
               : format_count(count / row.ops);
  };
  std::vector<Column> columns = {
      counter("snapshots", "snapshots", "calls of GetSnapshotData"),
      {"reused", "the share of those that needed no scan, since no transaction had ended", reuse},
      counter("procs", "procs_scanned", "ProcArray entries that snapshots and other scans visited"),
      counter("buffers", "buffers_scanned", "buffer descriptors that drops visited"),
      counter("invalidated", "buffers_invalidated", "buffers whose pages were dropped"),
      counter("evicted", "buffers_evicted", "pages that made way for others"),
      counter("messages", "messages", "shared invalidation messages sent"),
      {"resets",
       "times that a backend missed so many messages that it loses its "
       "caches",
       resets},
      counter("slots", "lock_slots_visited",
              "backends whose fast-path locks a strong lock visited"),
      counter("locks in table", "weak_locks_in_table",
              "weak locks that found no room in the fast path"),
      counter("SLRU hits", "slru_hits", "uses of pg_subtrans that found their page in its buffers"),
      counter("SLRU misses", "slru_misses", "those that had to read it from the file"),
      counter("waits", "lock_waits", "times that a backend slept on a lock"),
      {"shared memory", "the emulator's own, which holds no pages and so is far below a server's",
       shared_memory}};
  for (std::size_t i = procarray::kCounterFields.size(); i < summary.counters.size(); ++i)
    columns.push_back(counter(summary.counters[i], summary.counters[i],
                              "a count that this design keeps for itself"));
  return columns;
}

void add_split(const Summary& summary, const OperationRows& operation, Document& document) {
  constexpr std::size_t kLongestSplit = 60;
  std::vector<Column> columns;
  Bars bars{operation.name + ": where the mean time goes, " + origin_of(summary, operation.rows)};
  for (const std::string& phase : summary.phases) {
    bars.parts.push_back(join(split(phase, '_'), " "));
    columns.push_back({bars.parts.back(), "", [=](const Row& row) {
                         return row.split.empty() ? ""
                                                  : format_time(number_in(row.split, phase, 0), "");
                       }});
  }
  for (const int index : operation.rows) {
    const Row& row = summary.rows[index];
    if (row.split.empty()) continue;
    std::vector<double>& parts =
        bars.bars.emplace_back(KeyColumns(summary, operation).label(index), 0).second;
    for (const std::string& phase : summary.phases) parts.push_back(number_in(row.split, phase, 0));
  }
  if (!bars.bars.empty() && bars.bars.size() <= kLongestSplit) document.add(bars);
  if (!bars.bars.empty())
    document.explain(join(bars.parts, ", "),
                     "a drop's time in relation locks, in sending invalidations, in finding its "
                     "buffers, in catalog scans, and in the rest");
  add_table(summary, operation, "the mean time, split", columns, document);
}

}  // namespace

void add_measurements(const Summary& summary, Detail detail, Document& document) {
  const std::vector<OperationRows> operations = rows_by_operation(summary);
  if (operations.empty()) return;
  document.add(Heading{"Measurements"});
  for (const OperationRows& operation : operations) {
    add_table(summary, operation,
              origin_of(summary, operation.rows) + ", judged by " +
                  join(split(name_of(operation.basis), '_'), " "),
              summary.rows[operation.rows.front()].is_replay() ? replay_columns()
                                                               : main_columns(summary, operation),
              document);
    add_table(summary, operation, "the time for all its operations", total_columns(), document);
    add_table(summary, operation, "failures in one repetition", failure_columns(), document);
    if (detail == Detail::kMain) continue;
    add_table(summary, operation, "more on latency", latency_columns(operation), document);
    add_table(summary, operation, "means of batches", batch_columns(), document);
    add_split(summary, operation, document);
    add_table(summary, operation, "exact counts per operation", counter_columns(summary), document);
    add_further_charts(summary, operation, document);
  }
}

}  // namespace rig
