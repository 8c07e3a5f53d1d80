// A sentence for each comparison and each line.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rig/base/units.h"
#include "rig/report/sections.h"
#include "rig/report/sentences.h"

namespace rig {
namespace {

std::string basis_in_words(Basis basis) {
  constexpr const char* kWords[] = {
      "by the fastest slice, which is what an operation costs one active backend when nothing "
      "disturbs it",
      "by throughput, so all waiting for locks and for CPUs counts",
      "by mean latency from each operation's scheduled start, since the rate is fixed"};
  return kWords[static_cast<int>(basis)];
}

std::string bases_in_words(const std::vector<OperationRows>& operations) {
  std::map<Basis, Strings> names;
  for (const OperationRows& operation : operations)
    names[operation.basis].push_back(operation.name);
  if (names.size() == 1) return "These are judged " + basis_in_words(names.begin()->first) + ".";
  Strings parts;
  for (const auto& each : names)
    parts.push_back(
        fmt::format("[{}] is judged {}.", name_of(each.first), basis_in_words(each.first)));
  return "A finding marked " + join(parts, " One marked ");
}

class Findings {
 public:
  Findings(const Summary& summary, bool marks_basis)
      : summary_(summary), marks_basis_(marks_basis) {
    for (const Fit& fit : summary.fits) {
      short_of_the_end_.insert(fit.series.rows.begin(), fit.series.rows.end() - 1);
      compared_.insert(fit.series.rows.begin(), fit.series.rows.end());
    }
    for (const Ratio& ratio : summary.ratios) compared_.insert({ratio.baseline, ratio.row});
  }

  // Variants are put into words at the far end of each line. The tables have the other points.
  void add(const OperationRows& operation, Strings& items) const {
    const std::string mark = marks_basis_ ? fmt::format(" [{}]", name_of(operation.basis)) : "";
    const auto say = [&](int row, int axis, const std::string& words) {
      items.push_back(
          fmt::format("{}: {}{}", operation.name_with_keys(summary_, row, axis), words, mark));
    };
    for (const Ratio& ratio : summary_.ratios) {
      if (operation.has(ratio.row) && !short_of_the_end_.contains(ratio.row))
        say(ratio.row, ratio.axis, finding(summary_, ratio));
    }
    for (const Fit& fit : summary_.fits) {
      const int first = fit.series.rows.front();
      if (operation.has(first)) say(first, fit.series.axis, finding(summary_, fit));
    }
    for (const int row : operation.rows) {
      if (!compared_.contains(row)) say(row, -1, finding(summary_, row));
    }
  }

 private:
  const Summary& summary_;
  bool marks_basis_;
  std::set<int> short_of_the_end_;
  std::set<int> compared_;
};

// A point with nothing to time still shows that its crowd fits, and what it used.
std::string idle_sentence(const Summary& summary, std::size_t index) {
  const Point& point = summary.scenario().points[index];
  const std::vector<const Repetition*>& repetitions = summary.outcomes[index].repetitions;
  if (repetitions.empty() || point.active_backends() > 0) return "";
  const Figures& usage = repetitions.front()->usage;
  return fmt::format(
      "{}: {} and no active group, so nothing is timed{}.",
      describe(point, summary.scenario().axes), count_of(point.backends(), "idle backend"),
      usage.has("idle_cpu_ns")
          ? "; together they used " + format_time(usage.get("idle_cpu_ns")) + " of CPU"
          : "");
}

}  // namespace

void add_findings(const Summary& summary, std::size_t charted, Document& document) {
  const std::vector<OperationRows> operations = rows_by_operation(summary);
  const Findings findings(
      summary, std::ranges::adjacent_find(operations, std::not_equal_to(), &OperationRows::basis) !=
                   operations.end());
  Strings items;
  for (const OperationRows& operation : operations) findings.add(operation, items);
  for (std::size_t point = 0; point < summary.outcomes.size(); ++point) {
    if (std::string sentence = idle_sentence(summary, point); !sentence.empty())
      items.push_back(std::move(sentence));
  }
  document.add_section("Findings", items);
  if (operations.empty()) return;
  std::string notes = bases_in_words(operations);
  if (std::ranges::any_of(summary.rows, &Row::is_replay)) {
    notes += std::ranges::any_of(summary.scenario().points, &Point::replays_afterwards)
                 ? " Where the standby replays afterwards, `replay` is by the clock, with its "
                   "waits, and all of it is lag."
                 : " But `replay` is the CPU time of the standby's startup process, for each of "
                   "the primary's "
                   "operations. Its waits show only in the lag.";
    if (std::ranges::any_of(
            summary.rows, [](const Row& row) { return row.is_replay() && row.leaves_out_work(); }))
      notes +=
          " The emulator's leaves out redoing rows and removing files, so a server needs longer.";
  }
  if (std::ranges::any_of(
          items, [](const std::string& item) { return item.find(kReusedMark) != item.npos; }))
    notes +=
        " From release 14 a snapshot is reused until some transaction ends, so what holds while "
        "nobody commits needs no scan.";
  document.add(Paragraph{notes + " Ranges in brackets are 95% intervals."});
  for (const OperationRows& operation : std::span(operations).subspan(charted))
    add_headline_charts(summary, operation, document);
}

}  // namespace rig
