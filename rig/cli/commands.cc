#include "rig/cli/commands.h"

#include "rig/cli/execution.h"
#include "rig/cli/output.h"
#include "rig/report/other_reports.h"
#include "rig/results/store.h"

namespace rig {

int run_scenario_command(const Options& options) {
  Scenario scenario = load_scenario(options.subject, options.overrides);
  std::optional<Run> run;
  {
    EventLoop loop;
    run = execute_scenario(loop, std::move(scenario), {"connrig", "run", options.subject}, options);
    loop.poll();
  }
  if (!run) return 0;
  const Summary summary(*run);
  print_run(summary, options.format, options.details);
  return summary.has_failures() ? 1 : 0;
}

int report_command(const Options& options) {
  const Run run = load_run(options.subject);
  print_run(Summary(run), options.format, options.details);
  return 0;
}

int compare_command(const Options& options) {
  const Run first = load_run(options.subject);
  const Run second = load_run(options.second_folder);
  const Summary before(first);
  const Summary after(second);
  const Comparison comparison(before, after, 1 + options.fail_over / 100);
  if (is_for_programs(options.format)) {
    print(comparison_workbook(comparison), options.format);
  } else {
    print(comparison_report(comparison, options.subject, options.second_folder), options.format);
  }
  return comparison.fails_gate() ? 1 : 0;
}

}  // namespace rig
