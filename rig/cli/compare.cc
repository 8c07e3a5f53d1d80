// connrig compare: judges one saved run against another.

#include <cstdlib>
#include <memory>

#include "rig/base/errors.h"
#include "rig/cli/output.h"
#include "rig/report/comparison_report.h"
#include "rig/results/store.h"

namespace rig {
namespace {

struct Options {
  std::string first;
  std::string second;
  Strings fail_over;  // a list, to tell an empty value from none
  std::string format;
};

double percentage(std::string text) {
  if (text.ends_with('%')) text.pop_back();
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  if (!text.empty() && *end == '\0' && number >= 0) return number;
  throw Refusal("--fail-over: " + in_quotes(text) +
                " is not a percentage; write a number such as 10");
}

int compare(const Options& options) {
  if (options.fail_over.size() > 1) throw Refusal("--fail-over is given twice; keep one");
  const double limit =
      options.fail_over.empty() ? NAN : 1 + percentage(options.fail_over.back()) / 100;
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
  return comparison.fails_gate() ? 1 : 0;
}

}  // namespace

Subcommand compare_subcommand() {
  const auto options = std::make_shared<Options>();
  return {.name = "compare",
          .summary = "Compare two saved runs",
          .examples = {"before after --fail-over 10"},
          .arguments = {{.name = "DIR_A",
                         .help = "the baseline",
                         .target = &options->first,
                         .is_required = true},
                        {.name = "DIR_B",
                         .help = "the run to judge",
                         .target = &options->second,
                         .is_required = true},
                        {"--fail-over", "PERCENT", "exit 1 if a row of B is this much slower",
                         &options->fail_over},
                        format_argument(options->format)},
          .run = [options] { return compare(*options); }};
}

}  // namespace rig
