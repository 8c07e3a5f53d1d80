#include <fmt/core.h>

#include "rig/report/other_reports.h"
#include "rig/report/phrases.h"
#include "rig/report/run_workbook.h"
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
  Strings possible;
  for (const FidelityLine& line : lines) {
    table.rows.push_back({line.name, time_cell(line.emulated), time_cell(line.real),
                          line.verdict == FidelityLine::kBothFlat ? "-" : ratio_cell(line.ratio),
                          verdict_of(line)});
    if (line.verdict == FidelityLine::kNoisy && !std::isnan(line.ratio.low)) {
      possible.push_back(line.name + ": the emulated slope may be anything " +
                         span_in_percent(line.ratio, "below", "above") + " the real one.");
    }
    limits.push_back(fmt::format("{:g}", line.tolerance));
  }
  document.add(std::move(table));
  if (!possible.empty()) document.add(Bullets{possible});
  document.add(Paragraph{"The lines are allowed factors of " + list_in_words(limits, "and") +
                         ". A line agrees if its ratio's whole interval is within its factor, and "
                         "disagrees if all of it is outside. \"Too noisy\" is neither: raise "
                         "measure.repeats. \"Flat\" means that neither time changes by over 10%."});
  for (const Strings& items : {problems_of(summary), warnings_of(summary)}) {
    if (!items.empty()) document.add(Bullets{items, true});
  }
  add_method(summary, document);
  document.add(Paragraph{"To repeat this run:"});
  document.add(Command{summary.run.header.command});
  return document;
}

Workbook fidelity_workbook(const Summary& summary, const std::vector<FidelityLine>& lines) {
  Sheet sheet;
  for (const FidelityLine& line : lines) {
    Cells cells = {{"line", line.name}};
    append_estimate(cells, "emulated", line.emulated, "_ns");
    append_estimate(cells, "real", line.real, "_ns");
    append_estimate(cells, "ratio", line.ratio);
    append(cells, {{"tolerance", line.tolerance}, {"verdict", lower(verdict_of(line))}});
    sheet.add(cells);
  }
  Workbook workbook{.facts = {{"name", summary.scenario().name}},
                    .sheets = {{"rows", sheet}},
                    .warnings = problems_of(summary)};
  for (std::string& warning : warnings_of(summary)) workbook.warnings.push_back(std::move(warning));
  return workbook;
}

}  // namespace rig
