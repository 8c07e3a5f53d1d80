// connrig compare: judges one saved run against another.

#include <cstdlib>
#include <memory>

#include "rig/cli/commands.h"
#include "rig/report/sections.h"
#include "rig/store/store.h"

namespace rig {
namespace {

struct CompareOptions {
  std::string first;
  std::string second;
  Strings fail_over;
  std::string format;
};

int compare(const CompareOptions& options) {
  const double limit = limit_of(options.fail_over);
  const Run first = load_for_report(options.first);
  const Run second = load_for_report(options.second);
  const Summary before(first);
  const Summary after(second);
  const Comparison comparison(before, after, limit);
  if (is_for_programs(options.format)) {
    print(comparison_workbook(comparison), options.format);
  } else {
    print(comparison_report(comparison, options.first, options.second), options.format);
  }
  return comparison.gate ? exit_status_of(comparison.gate->outcome()) : 0;
}

}  // namespace

Subcommand compare_subcommand() {
  const auto options = std::make_shared<CompareOptions>();
  return {
      {"compare",
       "Compare two saved runs",
       {"before after --fail-over 10"},
       {{.name = "DIR_A", .help = "the baseline", .target = &options->first, .is_required = true},
        {.name = "DIR_B",
         .help = "the run to judge",
         .target = &options->second,
         .is_required = true},
        gate_argument(options->fail_over, "exit 1 if B is this much worse, 3 if unsure"),
        format_argument(options->format)}},
      [options] { return compare(*options); }};
}

}  // namespace rig
