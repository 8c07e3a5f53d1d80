// connrig report: prints a saved run.

#include <memory>

#include "rig/base/errors.h"
#include "rig/cli/output.h"
#include "rig/results/store.h"

namespace rig {
namespace {

struct Options {
  std::string folder;
  std::string format;
  bool details = false;
  bool verdicts = false;
};

int report(const Options& options) {
  const Run run = load_for_report(options.folder);
  const bool has_checks = !run.header.scenario.checks.empty();
  const bool has_advice = run.header.scenario.question.has_value();
  if (options.verdicts && !has_checks && !has_advice)
    throw Refusal(
        "--verdicts: neither `connrig validate` nor `advise` made this folder; leave the option "
        "out");
  // Scripts read the rows of any run from CSV and JSON, so those keep their form unless asked.
  const bool is_usual =
      has_advice ? !is_for_programs(options.format) : has_checks && options.format == "text";
  if (options.verdicts || (is_usual && !options.details)) {
    print_verdicts(Summary(run), options.format);
  } else {
    print_run(Summary(run), options.format, options.details);
  }
  return 0;
}

}  // namespace

Subcommand report_subcommand() {
  const auto options = std::make_shared<Options>();
  return {.name = "report",
          .summary = "Print a saved run",
          .examples = {"DIR --format csv"},
          .arguments = {{.name = "DIR",
                         .help = "a results folder",
                         .target = &options->folder,
                         .is_required = true},
                        format_argument(options->format),
                        details_argument(options->details),
                        {"--verdicts", "", "print just what `validate` or `advise` did",
                         &options->verdicts}},
          .run = [options] { return report(*options); }};
}

}  // namespace rig
