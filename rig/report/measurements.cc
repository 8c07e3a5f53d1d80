// The tables of each operation: times, throughput, counters and the split of a drop.

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "procarray/laps.h"
#include "rig/base/units.h"
#include "rig/report/phrases.h"
#include "rig/report/sections.h"
#include "rig/results/histogram.h"

namespace rig {
namespace {

// A cell is empty where the column says nothing, and a column of empty cells is left out.
struct Column {
  std::string name;
  std::function<std::string(const Row&)> cell;
};

void add_table(const Summary& summary, const Topic& topic, const std::string& caption,
               std::vector<Column> columns, Document& document) {
  std::erase_if(columns, [&](const Column& column) {
    return std::ranges::all_of(topic.rows, [&](int row) {
      const std::string cell = column.cell(summary.rows[row]);
      return cell.empty() || cell == "0";
    });
  });
  if (columns.empty()) return;
  const Keys keys(summary, topic);
  Strings names;
  for (const Column& column : columns) names.push_back(column.name);
  Table table = keys.table(topic.name + ": " + caption, names);
  for (const int row : topic.rows) {
    Strings cells;
    for (const Column& column : columns) cells.push_back(column.cell(summary.rows[row]));
    if (!std::ranges::all_of(cells, &std::string::empty))
      table.rows.push_back(keys.cells(row, cells));
  }
  document.add(std::move(table));
}

std::vector<Column> time_columns() {
  std::vector<Column> columns = {
      {"cost (interval)", [](const Row& row) { return time_cell(row.cost); }},
      {"mean", [](const Row& row) { return format_time(row.mean_ns, ""); }},
  };
  for (const char* name : {"p50", "p90", "p99", "max"}) {
    columns.push_back(
        {name, [=](const Row& row) { return format_time(row.percentiles.at(name), ""); }});
  }
  return columns;
}

std::vector<Column> throughput_columns() {
  return {
      {"offered/s",
       [](const Row& row) {
         return row.group.contains("rate") ? format_count(row.group.number("rate")) : "";
       }},
      {"achieved/s",
       [](const Row& row) {
         return row.group.is_paced() || row.group.count() > 1 ? format_number(row.ops_per_s) : "";
       }},
      {"operations",
       [](const Row& row) {
         return std::isnan(row.planned_ops) ? "" : format_count(row.planned_ops);
       }},
      {"timed", [](const Row& row) { return row.is_extrapolated() ? format_count(row.ops) : ""; }},
      {"total",
       [](const Row& row) {
         if (std::isnan(row.total_ns())) return std::string();
         return format_time(row.total_ns()) + (row.is_extrapolated() ? " (extrapolated)" : "");
       }},
  };
}

std::vector<Column> counter_columns() {
  const auto counter = [](const char* title, const char* name) {
    return Column{title, [=](const Row& row) {
                    return row.counters.contains(name) ? format_count(row.counters.at(name)) : "";
                  }};
  };
  const auto reuse = [](const Row& row) -> std::string {
    const auto taken = row.counters.find("snapshots");
    const auto reused = row.counters.find("snapshots_reused");
    if (taken == row.counters.end() || reused == row.counters.end() || taken->second == 0)
      return "";
    return format_percent(reused->second / taken->second);
  };
  return {counter("snapshots", "snapshots"),
          {"reused", reuse},
          counter("procs", "procs_scanned"),
          counter("buffers", "buffers_scanned"),
          counter("invalidated", "buffers_invalidated"),
          counter("evicted", "buffers_evicted"),
          counter("messages", "messages"),
          counter("waits", "lock_waits")};
}

double phase_of(const Row& row, std::string_view phase) {
  const auto found = row.split.find(std::string(phase));
  return found == row.split.end() ? 0 : found->second;
}

void add_split(const Summary& summary, const Topic& topic, Document& document) {
  constexpr std::size_t kMostBars = 60;
  std::vector<Column> columns;
  Bars bars{topic.name + ": where the mean time goes, emulated"};
  for (const std::string_view phase : procarray::kPhaseNames) {
    bars.parts.push_back(join(split(phase, '_'), " "));
    columns.push_back({bars.parts.back(), [=](const Row& row) {
                         return row.split.empty() ? "" : format_time(phase_of(row, phase), "");
                       }});
  }
  for (const int index : topic.rows) {
    const Row& row = summary.rows[index];
    if (row.split.empty()) continue;
    std::vector<double>& parts =
        bars.bars.emplace_back(Keys(summary, topic).label(index), 0).second;
    for (const std::string_view phase : procarray::kPhaseNames)
      parts.push_back(phase_of(row, phase));
  }
  if (!bars.bars.empty() && bars.bars.size() <= kMostBars) document.add(std::move(bars));
  add_table(summary, topic, "the mean time, split", columns, document);
}

// With too many rows for one chart, it shows those at the far end of the numeric axes.
void add_distribution(const Summary& summary, const Topic& topic, Document& document) {
  std::vector<int> rows = topic.rows;
  for (const Fit& fit : summary.fits) {
    if (topic.rows.size() <= Chart::kMostCurves) break;
    std::erase_if(rows, [&](int row) {
      return std::count(fit.series.rows.begin(), fit.series.rows.end() - 1, row) != 0;
    });
  }
  rows.resize(std::min(rows.size(), Chart::kMostCurves));
  Chart chart{fmt::format("{}: share of operations within a latency, {}", topic.name,
                          origin_of(summary, rows)),
              {"latency", Scale::kTime, true},
              {"", Scale::kShare},
              {},
              true};
  for (const int index : rows) {
    const Row& row = summary.rows[index];
    const std::string label = Keys(summary, topic).label(index);
    Curve& curve = chart.curves.emplace_back(Curve{label.empty() ? topic.name : label});
    double share = 0;
    for (const auto& [bin, ops] : row.histogram)
      curve.dots.push_back({middle_of_bin(bin), {share += ops / row.ops / row.fastest.size()}});
  }
  document.add(std::move(chart));
}

}  // namespace

void add_measurements(const Summary& summary, Document& document) {
  const std::vector<Topic> topics = topics_of(summary);
  if (topics.empty()) return;
  document.add(Heading{"Measurements"});
  const auto shared_memory = [&](const Row& row) {
    const Amounts& usage = summary.outcomes[row.point].repetitions.front()->usage;
    return usage.contains("shared_bytes") ? format_bytes(usage.at("shared_bytes")) : "";
  };
  for (const Topic& topic : topics) {
    add_table(summary, topic, "time per operation, " + origin_of(summary, topic.rows),
              time_columns(), document);
    add_table(summary, topic, "throughput and totals", throughput_columns(), document);
    add_split(summary, topic, document);
    std::vector<Column> counters = counter_columns();
    counters.push_back({"memory", shared_memory});
    add_table(summary, topic, "exact counts per operation, and shared memory", counters, document);
    add_distribution(summary, topic, document);
  }
}

}  // namespace rig
