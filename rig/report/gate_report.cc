#include "rig/report/sections.h"

#include <fmt/format.h>

#include <algorithm>

#include "rig/base/units.h"
#include "rig/report/operation_rows.h"
#include "rig/report/tables.h"

namespace rig {
namespace {

// "drop at crowd = 1000", by the row that is judged if it has one.
std::string judged_place(const Gate& gate, const GateCheck& check) {
  const Summary& summary = check.other < 0 ? gate.before : gate.after;
  const int row = check.other < 0 ? check.row : check.other;
  Strings keys;
  for (int axis = 0; axis < std::ssize(summary.scenario().axes); ++axis) {
    const bool is_along =
        check.kind == GateCheck::kSlope && summary.scenario().axes[axis].key == check.name;
    if (std::string name = variant_name(summary, row, axis);
        !is_along && !name.empty() && name != summary.rows[row].operation)
      keys.push_back(std::move(name));
  }
  return summary.rows[row].operation + (keys.empty() ? "" : " (" + join(keys, ", ") + ")");
}

std::string figure_of(const Gate& gate, const GateCheck& check) {
  if (check.kind == GateCheck::kTime) return "time";
  if (check.kind == GateCheck::kCount) return "count of " + check.name;
  return "time per " + unit_of(gate.before, check.name, check.row);
}

std::vector<const GateCheck*> judged_as(const Gate& gate, Judgement judgement) {
  std::vector<const GateCheck*> found;
  for (const GateCheck& check : gate.checks) {
    if (check.judgement == judgement) found.push_back(&check);
  }
  return found;
}

}  // namespace

std::string gate_in_words(const Gate& gate) {
  const std::string limit = fmt::format("{:g}%", 100 * (gate.limit - 1));
  if (gate.checks.empty()) return "The gate cannot tell, since no two variants were measured.";
  if (gate.outcome() == Judgement::kMet)
    return fmt::format("The gate passes: no time, exact count or slope is over {} higher, in {}.",
                       limit, count_of(gate.checks.size(), "check"));
  const std::vector<const GateCheck*> deciding = judged_as(gate, gate.outcome());
  const GateCheck& worst = **std::ranges::max_element(deciding, {}, [](const GateCheck* check) {
    return std::isnan(check->ratio.value) ? INFINITY : check->ratio.value;
  });
  const std::string figure =
      fmt::format("the {} of {}", figure_of(gate, worst), judged_place(gate, worst));
  const std::string others =
      deciding.size() == 1 ? "" : fmt::format(", and likewise {} more", deciding.size() - 1);
  const bool is_exact = worst.kind == GateCheck::kCount;
  if (gate.outcome() == Judgement::kMissed)
    return fmt::format("The gate fails: {} changed by {}, where the limit is {}{}.", figure,
                       change_cell(is_exact ? Estimate{worst.ratio.value} : worst.ratio), limit,
                       others);
  const std::string why = !worst.obstacle.empty() ? "since " + worst.obstacle
                          : !worst.ratio.has_interval()
                              ? "since one repetition gives no interval"
                              : "since anything " +
                                    span_in_percent(worst.ratio, "lower", "higher") +
                                    " is possible; repeat it more";
  return fmt::format("The gate cannot tell whether {} is over {} higher{}, {}.", figure, limit,
                     others, why);
}

void add_gate(const Gate& gate, Document& document) {
  Table table{"What did not pass the gate:", {"", "", "before", "after", "change", "gate"}, 2};
  for (const GateCheck& check : gate.checks) {
    if (check.judgement == Judgement::kMet) continue;
    const bool is_count = check.kind == GateCheck::kCount;
    const auto cell = [&](double value) {
      return is_count ? format_count(value) : format_time(value, "");
    };
    table.rows.push_back({judged_place(gate, check), is_count ? check.name : figure_of(gate, check),
                          cell(check.before), cell(check.after),
                          change_cell(is_count ? Estimate{check.ratio.value} : check.ratio),
                          gate_word(check.judgement)});
  }
  if (!table.rows.empty()) document.add(std::move(table));
}

void add_gate(const Gate& gate, Workbook& workbook) {
  constexpr const char* kKinds[] = {"time", "count", "slope"};
  Sheet sheet;
  for (const GateCheck& check : gate.checks) {
    Cells cells = {{"where", judged_place(gate, check)},
                   {"kind", kKinds[check.kind]},
                   {"name", check.name},
                   {"before", check.before},
                   {"after", check.after}};
    append_estimate(cells, "ratio", check.ratio);
    cells.emplace_back("gate", gate_word(check.judgement));
    sheet.add(cells);
  }
  workbook.facts.emplace_back("gate", gate_word(gate.outcome()));
  workbook.sheets.emplace_back("gate_checks", sheet);
}

}  // namespace rig
