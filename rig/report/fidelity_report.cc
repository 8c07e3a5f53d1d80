#include <fmt/core.h>

#include "rig/report/other_reports.h"
#include "rig/report/phrases.h"
#include "rig/report/sections.h"

namespace rig {
namespace {

const char* verdict_of(const FidelityLine& line) {
  constexpr const char* kWords[] = {"agree", "flat, agree", "DISAGREE", "too noisy",
                                    "not measured"};
  return kWords[line.verdict];
}

}  // namespace

Document fidelity_report(const Summary& summary, const std::vector<FidelityLine>& lines) {
  Document document{summary.scenario().name};
  document.add(Paragraph{summary.scenario().description});
  Table table{"Slopes, with 95% intervals, and emulated over real:",
              {"", "emulated", "real", "ratio", "verdict"}};
  Strings limits;
  for (const FidelityLine& line : lines) {
    table.rows.push_back(
        {line.name, time_cell(line.emulated), time_cell(line.real),
         line.verdict == FidelityLine::kBothFlat ? "-" : ratio_cell({line.ratio.value}),
         verdict_of(line)});
    limits.push_back(fmt::format("{:g}", line.tolerance));
  }
  document.add(std::move(table));
  document.add(Paragraph{"The lines agree within factors of " + list_in_words(limits, "and") +
                         ". Two slopes that both cannot be told from zero are flat. \"Too noisy\" "
                         "is a ratio outside its factor "
                         "with intervals that overlap: raise measure.repeats."});
  for (const Strings& items : {problems_of(summary), warnings_of(summary)}) {
    if (!items.empty()) document.add(Bullets{items, true});
  }
  add_method(summary, document);
  return document;
}

Workbook fidelity_workbook(const Summary& summary, const std::vector<FidelityLine>& lines) {
  Sheet sheet;
  for (const FidelityLine& line : lines) {
    sheet.add({{"line", line.name},
               {"emulated_ns", line.emulated.value},
               {"emulated_low_ns", line.emulated.low},
               {"emulated_high_ns", line.emulated.high},
               {"real_ns", line.real.value},
               {"real_low_ns", line.real.low},
               {"real_high_ns", line.real.high},
               {"ratio", line.ratio.value},
               {"ratio_low", line.ratio.low},
               {"ratio_high", line.ratio.high},
               {"tolerance", line.tolerance},
               {"verdict", lower(verdict_of(line))}});
  }
  Workbook workbook{.facts = {{"name", summary.scenario().name}},
                    .sheets = {{"rows", sheet}},
                    .warnings = problems_of(summary)};
  for (std::string& warning : warnings_of(summary)) workbook.warnings.push_back(std::move(warning));
  return workbook;
}

}  // namespace rig
