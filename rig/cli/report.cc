// connrig report: prints a saved run.

#include <memory>

#include "rig/base/errors.h"
#include "rig/cli/commands.h"
#include "rig/stats/gate.h"
#include "rig/store/store.h"

namespace rig {
namespace {

struct ReportOptions {
  std::string folder;
  std::string format;
  Strings fail_over;
  bool details = false;
  bool verdicts = false;
};

int report(const ReportOptions& options) {
  const double limit = limit_of(options.fail_over);
  const Run run = load_for_report(options.folder);
  const Summary summary(run);
  if (const Study* study = study_of(summary.scenario())) {
    if (limit > 0)
      throw Refusal("--fail-over: `connrig " + summary.scenario().study.name +
                    "` made this folder, so it has no variants to judge; leave the option out");
    // Scripts read the rows of any run from CSV and JSON, so those keep their form unless asked.
    const Study::View usual = options.format == "text" ? Study::kAnswer : Study::kPage;
    print_study(*study, summary, options.format,
                options.verdicts  ? Study::kAnswer
                : options.details ? Study::kDetails
                                  : usual);
    return 0;
  }
  if (options.verdicts)
    throw Refusal(
        "--verdicts: no study such as `connrig validate` made this folder; leave the option out");
  print_run(summary, options.format, options.details, limit);
  const std::optional<Gate> gate = gate_of(summary, limit);
  return gate ? exit_status_of(gate->outcome()) : 0;
}

}  // namespace

Subcommand report_subcommand() {
  const auto options = std::make_shared<ReportOptions>();
  return {{"report",
           "Print a saved run",
           {"DIR --format csv"},
           {{.name = "DIR",
             .help = "a results folder",
             .target = &options->folder,
             .is_required = true},
            format_argument(options->format),
            details_argument(options->details),
            gate_argument(options->fail_over, "judge each variant against the first"),
            {"--verdicts", "", "print just what `validate` or `advise` did", &options->verdicts}}},
          [options] { return report(*options); }};
}

}  // namespace rig
