#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "rig/base/units.h"
#include "rig/report/other_reports.h"
#include "rig/report/phrases.h"
#include "rig/report/run_workbook.h"
#include "rig/report/sections.h"

namespace rig {
namespace {

constexpr double kSameSpeed = 1.1;

Strings warnings_of(const Comparison& comparison) {
  const Host& first = comparison.before.run.header.host;
  const Host& second = comparison.after.run.header.host;
  Strings warnings;
  if (describe(first) != describe(second) || first.cpu_quota != second.cpu_quota) {
    warnings.push_back(fmt::format(
        "The hosts differ, so the ratios compare machines too. A: {}. B: {}. Run both on one host.",
        describe(first), describe(second)));
  }
  const double drift = comparison.after.reference_ns / comparison.before.reference_ns;
  if (drift > kSameSpeed || drift < 1 / kSameSpeed) {
    warnings.push_back(fmt::format(
        "The fixed reference loop took {:.2f} times as long in B, so the host's speed differed. "
        "Sweep both variants in one run, which interleaves them.",
        drift));
  }
  for (const auto& [name, summary] :
       {std::pair{"A", &comparison.before}, {"B", &comparison.after}}) {
    for (const Strings& found : {problems_of(*summary), warnings_of(*summary)}) {
      for (const std::string& warning : found)
        warnings.push_back(fmt::format("{}: {}", name, warning));
    }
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
        if (text(before) != text(after))
          found.insert(fmt::format("{} from {} to {}", key, text(before), text(after)));
      }
    }
  }
  return {found.begin(), found.end()};
}

std::string verdict_of(const Change& change) {
  return change.after < 0 ? "not in B" : name_of(change.verdict);
}

}  // namespace

Document comparison_report(const Comparison& comparison, const std::string& first,
                           const std::string& second) {
  const Summary& before = comparison.before;
  Document document{"connrig compare"};
  Strings facts = {fmt::format("A: {} ({})", first, before.run.header.build.revision),
                   fmt::format("B: {} ({})", second, comparison.after.run.header.build.revision)};
  if (const Strings keys = changed_keys(comparison); !keys.empty())
    facts.push_back("Changed: " + join(keys, "; "));
  document.add(Bullets{facts});

  std::map<int, const Change*> of_row;
  for (const Change& change : comparison.changes) of_row[change.before] = &change;
  for (const Topic& topic : topics_of(before)) {
    const Keys keys(before, topic);
    Table table =
        keys.table(topic.name + ": cost per operation", {"A", "B", "B/A (interval)", "verdict"});
    for (const int row : topic.rows) {
      const Change& change = *of_row.at(row);
      const double after = change.after < 0 ? NAN : comparison.after.rows[change.after].cost.value;
      table.rows.push_back(keys.cells(
          row,
          {format_time(before.rows[row].cost.value, ""), format_time(after, ""),
           ratio_cell(change.ratio), verdict_of(change) + (change.fails_gate ? " FAILS" : "")}));
    }
    document.add(std::move(table));
  }
  document.add(
      Paragraph{"The runs were not interleaved, so the intervals, which hold together at 95%, do "
                "not cover a drift of the host between them."});
  if (const Strings warnings = warnings_of(comparison); !warnings.empty())
    document.add(Bullets{warnings, true});
  if (!std::isnan(comparison.gate)) {
    const std::string limit = fmt::format("{:g}%", 100 * (comparison.gate - 1));
    const auto failing = std::ranges::count_if(comparison.changes, &Change::fails_gate);
    document.add(Paragraph{failing == 0
                               ? "The gate passes: no row is shown to be over " + limit + " slower."
                               : "The gate fails: " + count_of(failing, "row") + " over " + limit +
                                     " slower, or not in B."});
  }
  return document;
}

Workbook comparison_workbook(const Comparison& comparison) {
  Sheet sheet;
  for (const Change& change : comparison.changes) {
    Cells cells = identity_cells(comparison.before, comparison.before.rows[change.before]);
    cells.insert(
        cells.end(),
        {{"a_ns_per_op", comparison.before.rows[change.before].cost.value},
         {"b_ns_per_op", change.after < 0 ? NAN : comparison.after.rows[change.after].cost.value},
         {"ratio", change.ratio.value},
         {"ratio_low", change.ratio.low},
         {"ratio_high", change.ratio.high},
         {"verdict", verdict_of(change)},
         {"gate", std::isnan(comparison.gate) ? ""
                  : change.fails_gate         ? "fails"
                                              : "passes"}});
    sheet.add(cells);
  }
  return {.sheets = {{"rows", sheet}}, .warnings = warnings_of(comparison)};
}

}  // namespace rig
