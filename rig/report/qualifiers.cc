#include "rig/report/qualifiers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "rig/base/text.h"
#include "rig/base/units.h"

namespace rig {
namespace {

constexpr double kMostlyReused = 0.9;
constexpr double kFewOperations = 20;
constexpr Nanos kShortOverlap = 10 * kMillisecond;
constexpr int kFirstWithReuse = 14;

// The rows of the same point, itself among them.
auto beside(const Summary& summary, const Row& row) {
  return std::ranges::equal_range(summary.rows, row.point, {}, &Row::point);
}

// A server does not count reuse. But each transaction that ends costs each backend one scan.
double share_reused(const Summary& summary, const Row& row) {
  if (row.counters.contains("snapshots") && row.counters.contains("snapshots_reused"))
    return row.counters.at("snapshots_reused") / row.counters.at("snapshots");
  const Repetition& first = *summary.outcomes[row.point].repetitions.front();
  if ((row.workload != "snapshot" && row.workload != "sql") ||
      !first.server.contains("server_version") ||
      std::atoi(first.server.at("server_version").c_str()) < kFirstWithReuse)
    return 0;
  if (!first.usage.contains("xids_completed"))
    return row.workload == "snapshot" && beside(summary, row).size() == 1 ? 1 : 0;
  return 1 - first.usage.at("xids_completed") * row.group.count() / row.ops;
}

// Each gives its sentence, with {} where it names the rows that it is about; or nothing.

std::string reuse(const Summary& summary, const Row& row) {
  if (!(share_reused(summary, row) >= kMostlyReused)) return "";
  return "That rests on snapshot reuse{}, and holds only while next to nobody commits.";
}

std::string slow_spell(const Summary& /*summary*/, const Row& row) {
  const bool is_slow = row.basis == Basis::kFastestSlice
                           ? 2 * row.slow_repetitions >= std::ssize(row.fastest)
                           : row.slow_share >= 0.5;
  return is_slow ? "Most of it was measured in slow spells of the host{}, which raise times." : "";
}

std::string few_operations(const Summary& summary, const Row& row) {
  const bool was_cut_short = std::isnan(row.planned_ops) && row.window_ns < kShortOverlap &&
                             std::ranges::any_of(beside(summary, row), [](const Row& other) {
                               return other.planned_ops > 0;
                             });
  const std::string ops = count_of(std::round(row.ops), "operation");
  if (was_cut_short) {
    return "It rests on too little to quote{}: " + ops + " in " + format_time(row.window_ns) +
           ", since a timed group ends with the count beside it.";
  }
  return row.ops < kFewOperations
             ? "It rests on too few operations to quote{}: " + ops + " a repetition."
             : "";
}

std::string starvation(const Summary& summary, const Row& row) {
  for (const Row& other : beside(summary, row)) {
    if (row.group.is_paced() || !(row.cpu_share < kStarvedBelow * other.cpu_share)) continue;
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
  return "Most of the latency is waiting to start{}, for a CPU, a timer or earlier operations; an "
         "operation itself took " +
         format_time(row.service_ns) + ".";
}

std::string unasked_basis(const Summary& summary, const Row& row) {
  if (row.basis != Basis::kFastestSlice ||
      summary.scenario().points[row.point].active_backends() == 1)
    return "";
  return "This is the luckiest backend's fastest slice{}, as measure.basis asks, and says nothing "
         "of throughput.";
}

}  // namespace

std::string qualifiers(const Summary& summary, const std::vector<int>& rows,
                       const std::function<std::string(int row)>& name) {
  constexpr std::size_t kMostNamed = 4;
  std::string text;
  for (const auto qualifier :
       {reuse, starvation, few_operations, waiting_to_start, slow_spell, unasked_basis}) {
    std::string sentence;
    Strings names;
    for (const int row : rows) {
      std::string own = qualifier(summary, summary.rows[row]);
      if (own.empty()) continue;
      sentence = std::move(own);
      names.push_back(name(row));
    }
    if (sentence.empty()) continue;
    const std::string where = names.size() == rows.size() ? ""
                              : names.size() > kMostNamed ? fmt::format(" (at {} of the {} points)",
                                                                        names.size(), rows.size())
                                                          : " (" + join(names, ", ") + ")";
    text += " " + sentence.replace(sentence.rfind("{}"), 2, where);
  }
  return text;
}

}  // namespace rig
