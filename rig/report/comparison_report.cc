#include "rig/report/comparison_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "rig/base/units.h"
#include "rig/report/change_table.h"
#include "rig/report/operation_rows.h"
#include "rig/report/qualifiers.h"
#include "rig/report/run_workbook.h"
#include "rig/report/sections.h"

namespace rig {
namespace {

constexpr double kSameSpeed = 1.1;

bool predates_checksums(const Summary& summary) {
  return std::ranges::all_of(summary.run.repetitions, &StringMap::empty, &Repetition::builds);
}

bool is_all_simulated(const Comparison& comparison) {
  return is_all_simulated(comparison.before) && is_all_simulated(comparison.after);
}

Strings warnings_of(const Comparison& comparison) {
  const Run& first = comparison.before.run;
  const Run& second = comparison.after.run;
  Strings warnings;
  if (!is_all_simulated(comparison) &&
      (describe_hosts(first, false) != describe_hosts(second, false) ||
       first.header.host.cpu_quota != second.header.host.cpu_quota)) {
    warnings.push_back(fmt::format(
        "The hosts differ, so the ratios compare machines too. A: {}. B: {}. Run both on one host.",
        describe_hosts(first, false), describe_hosts(second, false)));
  }
  const double drift = comparison.after.reference_ns / comparison.before.reference_ns;
  if (drift > kSameSpeed || drift < 1 / kSameSpeed) {
    warnings.push_back(fmt::format(
        "The fixed reference loop took {:.2f} times as long in B, so the host's speed differed. "
        "Sweep both variants in one run, which interleaves them.",
        drift));
  }
  if (predates_checksums(comparison.before) != predates_checksums(comparison.after)) {
    warnings.emplace_back(
        "One run is from a connrig that emulated less: one snapshot per commit, reads with no "
        "content lock, and a cheaper 9.1. Measure the baseline again.");
  }
  if (const auto unlike =
          std::ranges::count(comparison.changes, Change::kNoneAlike, &Change::likeness);
      unlike > 0) {
    warnings.push_back("The cores were at other distances in B than in A, so " +
                       count_of(unlike, "row") +
                       " cannot be judged. Run B again, raise measure.repeats, or sweep both "
                       "variants in one run.");
  }
  for (const auto& [name, summary] :
       {std::pair{"A", &comparison.before}, {"B", &comparison.after}}) {
    for (const std::string& warning : all_warnings_of(*summary))
      warnings.push_back(fmt::format("{}: {}", name, warning));
  }
  return warnings;
}

Strings changed_keys(const Comparison& comparison) {
  std::set<std::string> found;
  for (const Change& change : comparison.changes) {
    if (change.after < 0) continue;
    const Settings& before = comparison.before.point_of(change.before).settings;
    const Settings& after = comparison.after.point_of(change.after).settings;
    for (const Settings* settings : {&before, &after}) {
      for (const auto& setting : *settings) {
        const std::string& key = setting.first;
        const auto text = [&](const Settings& in) {
          return in.contains(key) ? in.text(key) : "unset";
        };
        if (key == "measure.basis" && !(before.contains(key) && after.contains(key)))
          continue;  // older runs lack it
        if (text(before) != text(after))
          found.insert(fmt::format("{} from {} to {}", key, text(before), text(after)));
        else if (key != "server.bindir" && before.value(key).content != after.value(key).content)
          found.insert("the text of " + key);
      }
    }
  }
  return {found.begin(), found.end()};
}

std::string on_likeness(const Change& change) {
  if (change.likeness == Change::kSomeLeftOut) {
    return fmt::format(
        "the cores moved, or were too busy to tell, so this compares the {} of A and the {} of B "
        "in which they were equally "
        "far apart. A gate then goes by the estimate, however wide its interval.",
        count_of(change.first.fastest.size(), "repetition"), change.second.fastest.size());
  }
  return fmt::format(
      "this cannot be judged. The cores were {} apart in A and {} in B, which by itself can halve "
      "or double contended throughput.",
      format_time(median(values_of(change.first.core_distances))),
      format_time(median(values_of(change.second.core_distances))));
}

// Nothing unless the whole run has one.
std::string label_of(const Summary& summary) {
  std::set<std::string> labels;
  for (const Point& point : summary.scenario().points) labels.insert(point.server.label);
  return labels.size() == 1 ? *labels.begin() : "";
}

std::string verdict_of(const Change& change) {
  return change.after < 0 ? "not in B" : name_of(change.verdict);
}

}  // namespace

Document comparison_report(const Comparison& comparison, const std::string& first,
                           const std::string& second) {
  const Summary& before = comparison.before;
  Document document{"connrig compare"};
  const Summary& after = comparison.after;
  const bool has_labels =
      !label_of(before).empty() && !label_of(after).empty() && label_of(before) != label_of(after);
  const std::string old_name = has_labels ? label_of(before) : "A";
  const std::string new_name = has_labels ? label_of(after) : "B";
  const auto run_in = [&](const char* letter, const Summary& summary, const std::string& folder) {
    return fmt::format("{}: {}the run {} in {}, by connrig {}", letter,
                       has_labels ? label_of(summary) + ", " : "", summary.scenario().name, folder,
                       summary.run.header.build.revision);
  };
  Strings facts = {run_in("A", before, first), run_in("B", after, second)};
  if (const Strings keys = changed_keys(comparison); !keys.empty())
    facts.push_back("Changed: " + join(keys, "; "));
  document.add(Bullets{facts});

  std::map<int, const Change*> of_row;
  for (const Change& change : comparison.changes) of_row[change.before] = &change;
  ChangeTable table(old_name, new_name);
  Strings doubts;
  for (const OperationRows& operation : rows_by_operation(before)) {
    for (const int row : operation.rows) {
      const Change& change = *of_row.at(row);
      const std::string name = operation.name_with_keys(before, row);
      table.add(name, change.first, change.after < 0 ? nullptr : &change.second, change,
                change.fails_gate ? " FAILS" : "");
      if (change.likeness != Change::kAllAlike) doubts.push_back(name + ": " + on_likeness(change));
      const auto doubt = [&](const Summary& summary, int index, const std::string& side) {
        const std::string text =
            index < 0 ? "" : qualifiers(summary, {index}, [](int) { return ""; });
        if (!text.empty()) doubts.push_back(name + ", " + side + ":" + text);
      };
      doubt(before, row, old_name);
      doubt(after, change.after, new_name);
      const std::string sql =
          change.after < 0 ? "" : on_other_sql(before, row, after, change.after);
      if (!sql.empty()) doubts.push_back(name + ":" + sql);
    }
  }
  table.add_to(document);
  document.add(Paragraph{
      "\"per second\" is throughput, \"fastest\" the time of an operation in a lone "
      "backend's least disturbed slice, and \"latency\" the mean time of one, waits "
      "included. " +
      std::string(is_all_simulated(comparison)
                      ? "Both runs are simulated, so neither depends on its host."
                      : "The runs were not interleaved, so the intervals, which hold together at "
                        "95%, do not cover a drift of the host between them.")});
  document.add_bullets(doubts);
  document.add_bullets(warnings_of(comparison), true);
  if (!std::isnan(comparison.gate)) {
    const std::string limit = fmt::format("{:g}%", 100 * (comparison.gate - 1));
    const auto failing = std::ranges::count_if(comparison.changes, &Change::fails_gate);
    document.add(Paragraph{failing == 0
                               ? "The gate passes: no row is shown to be over " + limit + " slower."
                               : "The gate fails: " + count_of(failing, "row") + " over " + limit +
                                     " slower, not in B, or not to be judged."});
  }
  document.add_section("Legend", document.legend);
  document.add(Heading{"What ran in B"});
  add_what_ran(after, document);
  return document;
}

Workbook comparison_workbook(const Comparison& comparison) {
  Sheet sheet;
  for (const Change& change : comparison.changes) {
    Cells cells = identity_cells(comparison.before, comparison.before.rows[change.before]);
    append(cells,
           {{"a_ns_per_op", change.first.cost_on(change.basis).value},
            {"b_ns_per_op", change.after < 0 ? NAN : change.second.cost_on(change.basis).value}});
    append_estimate(cells, "ratio", change.ratio);
    append(cells, {{"verdict", verdict_of(change)},
                   {"gate", std::isnan(comparison.gate) ? ""
                            : change.fails_gate         ? "fails"
                                                        : "passes"}});
    append(cells, difference_cells(change));
    append(cells, rerun_cells(change));
    sheet.add(cells);
  }
  return {.sheets = {{"rows", sheet}}, .warnings = warnings_of(comparison)};
}

}  // namespace rig
