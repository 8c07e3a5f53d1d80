#include "rig/report/qualifiers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <span>

#include "rig/base/units.h"

namespace rig {
namespace {

constexpr double kMostlyReused = 0.9;
constexpr double kFewOperations = 20;
constexpr Nanos kShortOverlap = 10 * kMillisecond;
constexpr int kFirstWithReuse = 14;
// The same instructions have taken 22 ns and 30 ns, with the arrays at other offsets.
constexpr double kLayoutNanos = 10;
constexpr double kLayoutFactor = 1.5;

// The rows of the same point, itself among them.
std::span<const Row> beside(const Summary& summary, const Row& row) {
  return {std::ranges::lower_bound(summary.rows, row.point, {}, &Row::point),
          std::ranges::upper_bound(summary.rows, row.point, {}, &Row::point)};
}

// A server does not count reuse. But each transaction that ends costs each backend one scan.
double share_reused(const Summary& summary, const Row& row) {
  if (!row.counters.empty()) return row.share_reused();
  const Repetition& first = *summary.outcomes[row.point].repetitions.front();
  if (!row.group.workload.may_rest_on_reuse || !first.server.contains("server_version") ||
      std::atoi(first.server.at("server_version").c_str()) < kFirstWithReuse)
    return 0;
  if (!first.usage.contains(kXidsCompleted))  // an older run, in which only a script could commit
    return row.group.workload.is_uniform && beside(summary, row).size() == 1 ? 1 : 0;
  return 1 - first.usage.at(kXidsCompleted) * row.group.count / row.ops;
}

// Each gives its sentence, with {} where it names the rows that it is about; or nothing.

std::string reuse(const Summary& summary, const Row& row) {
  if (!(share_reused(summary, row) >= kMostlyReused)) return "";
  return "That rests on snapshot reuse{}, and holds only while next to nobody commits.";
}

std::string prediction(const Summary& summary, const Row& row) {
  if (row.is_simulated) {
    const std::vector<Point>& points = summary.scenario().points;
    const std::string& machine = points[row.point].machine.model.text;
    const auto is_on_another = [&](const Point& point) {
      return point.origin == kSimulated && point.machine.model.text != machine;
    };
    if (std::ranges::any_of(points, is_on_another) || machine.find("{}") != std::string::npos)
      return "That is simulated{}.";
    return "That is simulated{}, on " + machine + ".";
  }
  if (!row.is_prediction()) return "";
  const std::string source =
      row.work_source.empty() ? "that the scenario gives"
      : row.work_source == kStated
          ? "that was measured on another machine, since no server is installed here"
          : row.work_source + " with one client";
  return "That is a prediction{}, from work " + source + ".";
}

std::string failures(const Summary& /*summary*/, const Row& row) {
  if (!(row.share_failed() > 0)) return "";
  return "It leaves out the " + format_percent(row.share_failed()) +
         " of transactions that ended in a deadlock or a serialization failure{}.";
}

std::string resets(const Summary& summary, const Row& row) {
  const double count = summary.outcomes[row.point].usage(kCacheResets);
  if (!(count > 0 && number_in(row.counters, "messages") > 0)) return "";
  return "It leaves out the cost of " + count_of(std::round(count), "cache reset") +
         " in backends that fell too far behind{}.";
}

std::string lag(const Summary& /*summary*/, const Row& row) {
  if (!row.is_replay() || !row.fell_behind()) return "";
  return "The standby fell behind{}, by " + format_time(row.lag_ns()) + " at the end" +
         (row.held_primary_back ? ", and by more had the emulator not run out of room for WAL and "
                                  "held the primary back."
                                : ".");
}

std::string bare_replay(const Summary& summary, const Row& row) {
  if (!row.is_replay() || summary.scenario().points[row.point].origin == kReal) return "";
  return "That leaves out redoing rows and removing files{}, so a server needs longer.";
}

std::string slow_spell(const Summary& /*summary*/, const Row& row) {
  const bool is_slow = row.basis == Basis::kFastestSlice
                           ? 2 * row.slow_repetitions >= std::ssize(row.fastest)
                           : row.slow_share >= 0.5;
  return is_slow ? "Slow spells of the host raised the times{}." : "";
}

std::string few_operations(const Summary& summary, const Row& row) {
  if (row.is_replay()) return "";         // the primary's rows say it
  std::map<std::string, double> counted;  // how long each group with a count ran
  for (const Row& other : beside(summary, row)) {
    if (other.planned_ops > 0) counted[other.group.name] += other.window_ns;
  }
  double overlap = 0;
  for (const auto& group : counted) overlap = std::max(overlap, group.second);
  const std::string ops = count_of(std::round(row.ops), "operation");
  if (std::isnan(row.planned_ops) && !counted.empty() && overlap < kShortOverlap) {
    return "It rests on too little to quote{}: " + ops +
           ", since the count beside it ended it after " + format_time(overlap) + ".";
  }
  return row.ops < kFewOperations
             ? "It rests on too few operations to quote{}: " + ops + " a repetition."
             : "";
}

std::string too_short(const Summary& summary, const Row& row) {
  if (!(summary.outcomes[row.point].usage(kTooShort) > 0)) return "";
  return "The simulation ended before every backend had had its turns{}, so its figures are rough, "
         "and it gives no percentiles; set a longer measure.duration.";
}

std::string starvation(const Summary& summary, const Row& row) {
  for (const Row& other : beside(summary, row)) {
    if (row.group.is_paced() ||
        !is_starved(row.cpu_share, row.group.count, other.cpu_share, other.group.count))
      continue;
    return fmt::format("The group {} was starved by {}{{}}: its backends got {} as much CPU.",
                       row.group.name, other.group.name,
                       format_percent(row.cpu_share / other.cpu_share));
  }
  return "";
}

std::string waiting_to_start(const Summary& /*summary*/, const Row& row) {
  if (!row.group.is_paced() || row.basis == Basis::kFastestSlice ||
      row.service_ns > row.mean_ns / 4)
    return "";
  return "Most of the latency is waiting to start, for a CPU, a timer or earlier operations: an "
         "operation itself took " +
         format_time(row.service_ns) + "{}.";
}

std::string unasked_basis(const Summary& summary, const Row& row) {
  if (row.basis != Basis::kFastestSlice ||
      summary.scenario().points[row.point].active_backends() == 1)
    return "";
  return "This is the luckiest backend's fastest slice{}, as measure.basis asks, and says nothing "
         "of throughput.";
}

// It differs too much from row to row for one figure to stand for all.
std::string parent_locked(const Summary& summary, const std::vector<int>& rows,
                          const std::function<std::string(int row)>& name) {
  Strings times;
  bool is_bare = false;
  for (const int index : rows.size() > 2 ? std::vector{rows.front(), rows.back()} : rows) {
    const Row& row = summary.rows[index];
    if (row.parent_locked.empty()) continue;
    is_bare |= row.work_ns() == 0;
    times.push_back(format_time(median(values_of(row.parent_locked))) +
                    (rows.size() > 1 ? " (" + name(index) + ")" : ""));
  }
  if (times.empty()) return "";
  return " Each transaction kept the parent locked for " + list_in_words(times, "and") +
         (is_bare ? ", but a server's own work makes that far longer." : ".");
}

}  // namespace

std::string qualifiers(const Summary& summary, const std::vector<int>& rows,
                       const std::function<std::string(int row)>& name) {
  std::string text = parent_locked(summary, rows, name);
  for (const auto qualifier :
       {prediction, bare_replay, lag, failures, resets, reuse, starvation, too_short,
        few_operations, waiting_to_start, slow_spell, unasked_basis}) {
    std::string sentence;
    int last = 0;
    std::size_t count = 0;
    bool all_the_same = true;
    for (const int row : rows) {
      std::string own = qualifier(summary, summary.rows[row]);
      if (own.empty()) continue;
      all_the_same &= count++ == 0 || own == sentence;
      sentence = std::move(own);
      last = row;
    }
    if (count == 0) continue;
    const std::string where = count == rows.size() && all_the_same ? ""
                              : count == 1                         ? " (for " + name(last) + ")"
                              : all_the_same
                                  ? fmt::format(" (at {} of the {} points)", count, rows.size())
                                  : fmt::format(" (for {}; likewise at {})", name(last),
                                                count_of(count - 1, "other point"));
    text += " " + sentence.replace(sentence.rfind("{}"), 2, where);
  }
  for (const int row : rows) {
    if (std::string sentence = on_other_sql(summary, rows.front(), summary, row); !sentence.empty())
      return text + sentence;
  }
  return text;
}

std::string on_memory_layout(const Summary& summary, const Row& one, const Row& other) {
  const auto is_emulated = [&](const Row& row) {
    return summary.scenario().points[row.point].origin == kEmulated;
  };
  const auto [less, more] = std::minmax(one.cost.value, other.cost.value);
  return is_emulated(one) && is_emulated(other) && more - less < kLayoutNanos &&
                 more < kLayoutFactor * less
             ? " So few nanoseconds can come from where the data lies in memory, so compare the "
               "exact counts of --details."
             : "";
}

std::string on_other_sql(const Summary& first, int row, const Summary& second, int other_row) {
  const auto form = [](const Summary& summary, int index) -> std::string {
    const StringMap& server =
        summary.outcomes[summary.rows[index].point].repetitions.front()->server;
    const std::string& usual = summary.rows[index].group.workload.usual_sql_form;
    if (usual.empty() || !server.contains("server_version")) return "";
    return server.contains(kSqlForm) ? server.at(kSqlForm) : usual;
  };
  const std::string ours = form(first, row);
  const std::string theirs = form(second, other_row);
  if (ours == theirs || ours.empty() || theirs.empty()) return "";
  return " The two ran different SQL, " + ours + " and " + theirs +
         ", so compare their slopes and not their times.";
}

}  // namespace rig
