// Where the time goes, and what a connection costs in memory.

#include <algorithm>
#include <set>
#include <utility>

#include "rig/base/units.h"
#include "rig/report/sections.h"
#include "rig/report/tables.h"

namespace rig {
namespace {

constexpr double kWorthNaming = 0.005;
constexpr double kFewestSamples = 20;

using Waits = std::vector<std::pair<std::string, double>>;

// The longest first.
Waits waits_of(const Row& row) {
  Waits all(row.wait_shares.begin(), row.wait_shares.end());
  std::erase_if(all, [](const auto& wait) { return wait.second < kWorthNaming; });
  std::ranges::stable_sort(all, std::greater(), &Waits::value_type::second);
  return all;
}

bool is_known(const Row& row) {
  return !row.counters.empty() ? !std::isnan(row.waiting_share())
                               : row.is_simulated || row.figure("wait_samples") >= kFewestSamples;
}

std::vector<Column> short_columns() {
  constexpr std::size_t kNamed = 2;
  return {{"waiting",
           "the share of the backends' time in any wait event. The emulator and the simulator time "
           "each sleep, until "
           "the backend has a CPU again. A real server is sampled in pg_stat_activity, where "
           "Client:ClientRead is a backend that waits for its client",
           [](const Row& row) { return is_known(row) ? format_percent(row.waiting_share()) : ""; }},
          {"samples", "of a backend's wait event, in all repetitions",
           [](const Row& row) {
             return is_known(row) && row.figure("wait_samples") > 0
                        ? format_count(row.figure("wait_samples"))
                        : "";
           }},
          {"most of all", "", [](const Row& row) {
             Strings named;
             for (const auto& [event, share] : waits_of(row)) {
               if (is_known(row) && named.size() < kNamed)
                 named.push_back(event + " " + format_percent(share));
             }
             return join(named, ", ");
           }}};
}

// The columns that tell some points apart.
class PointColumns {
 public:
  PointColumns(const Summary& summary, const std::vector<std::size_t>& points) : summary_(summary) {
    for (int axis = 0; axis < std::ssize(summary.scenario().axes); ++axis) {
      const auto label = [&](std::size_t point) {
        return summary.scenario().points[point].coordinates[axis].label();
      };
      if (std::ranges::count(points, label(points.front()), label) < std::ssize(points))
        axes_.push_back(axis);
    }
  }

  Table table(const std::string& caption) const {
    Table table{caption, {}, axes_.size()};
    for (const int axis : axes_) table.header.push_back(axis_name(summary_, axis));
    return table;
  }

  Strings cells(std::size_t point) const {
    Strings cells;
    cells.reserve(axes_.size());
    for (const int axis : axes_)
      cells.push_back(value_name(summary_, summary_.scenario().points[point], axis));
    return cells;
  }

 private:
  const Summary& summary_;
  std::vector<int> axes_;
};

// Every commit looks up a page of pg_xact. So the short report has only the SLRUs that missed
// often.
std::optional<Table> slru_table(const Summary& summary, Detail detail) {
  constexpr double kManyReads = 100;
  constexpr double kManyHits = 1000;
  const std::string prefix = MetricName("hits_of_slru").key();
  std::set<std::string> names;
  std::vector<std::size_t> points;
  for (std::size_t point = 0; point < summary.outcomes.size(); ++point) {
    const Outcome& outcome = summary.outcomes[point];
    if (std::isnan(outcome.usage("slru_hits"))) continue;
    points.push_back(point);
    for (const auto& each : outcome.repetitions.front()->usage.values) {
      if (!each.first.starts_with(prefix)) continue;
      const std::string name = each.first.substr(prefix.size());
      if (outcome.usage("reads_of_slru", name) >= kManyReads ||
          (detail == Detail::kAll && outcome.usage("hits_of_slru", name) >= kManyHits))
        names.insert(name);
    }
  }
  if (names.empty()) return std::nullopt;
  const PointColumns keys(summary, points);
  Table table =
      keys.table("pg_stat_slru of the whole server, in one repetition with its warm-up; real:");
  table.header.insert(table.header.end(), {"SLRU", "hits", "reads"});
  ++table.key_columns;
  for (const std::size_t point : points) {
    for (const std::string& name : names) {
      const auto count = [&](MetricName metric) {
        return format_count(std::round(std::fmax(summary.outcomes[point].usage(metric, name), 0)));
      };
      Strings& cells = table.rows.emplace_back(keys.cells(point));
      cells.insert(cells.end(), {name, count("hits_of_slru"), count("reads_of_slru")});
    }
  }
  return table;
}

void add_every_event(const Summary& summary, const OperationRows& operation, Document& document) {
  const KeyColumns keys(summary, operation);
  Table table =
      keys.table(operation.name + ": each wait event", {"event", "time", "waits per operation"});
  ++table.key_columns;
  for (const int index : operation.rows) {
    const Row& row = summary.rows[index];
    for (const auto& [event, share] : is_known(row) ? waits_of(row) : Waits())
      table.rows.push_back(keys.cells(
          index, {event, format_percent(share), format_count(number_in(row.waits, event))}));
  }
  document.add(std::move(table));
}

}  // namespace

void add_waits(const Summary& summary, Detail detail, Document& document) {
  bool is_first = true;
  for (const OperationRows& operation : rows_by_operation(summary)) {
    if (std::ranges::none_of(operation.rows, [&](int row) {
          return is_known(summary.rows[row]) && !waits_of(summary.rows[row]).empty();
        }))
      continue;
    if (std::exchange(is_first, false)) document.add(Heading{"Where the time goes"});
    add_table(summary, operation, "waits, " + origin_of(summary, operation.rows), short_columns(),
              document);
    if (detail == Detail::kAll) add_every_event(summary, operation, document);
  }
  if (const std::optional<Table> table = slru_table(summary, detail)) {
    if (is_first) document.add(Heading{"Where the time goes"});
    document.add(*table);
  }
}

// For points, so that one with only idle groups has a line too.
void add_memory(const Summary& summary, Document& document) {
  const Scenario& scenario = summary.scenario();
  std::set<std::string> groups;
  std::vector<std::size_t> points;
  for (std::size_t point = 0; point < scenario.points.size(); ++point) {
    for (const Group& group : scenario.points[point].groups) {
      if (!(summary.outcomes[point].usage("backend_bytes", group.name) > 0)) continue;
      groups.insert(group.name);
      if (points.empty() || points.back() != point) points.push_back(point);
    }
  }
  if (points.empty()) return;
  const PointColumns keys(summary, points);
  Table table = keys.table("Private memory and page tables of one backend, by group; real:");
  for (const std::string& group : groups) table.header.push_back("one of " + group);
  for (const std::size_t point : points) {
    Strings& cells = table.rows.emplace_back(keys.cells(point));
    for (const std::string& group : groups)
      cells.push_back(format_bytes(summary.outcomes[point].usage("backend_bytes", group)));
  }
  document.add(Heading{"Memory per connection"});
  document.add(std::move(table));
  document.add(
      Paragraph{"That is at the end of a short run. A backend grows as it meets more tables, and "
                "as it touches more of shared_buffers."});
}

}  // namespace rig
