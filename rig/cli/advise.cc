// connrig advise: answers an operator's questions about one server.

#include <algorithm>
#include <memory>

#include "rig/base/errors.h"
#include "rig/cli/execution.h"
#include "rig/cli/output.h"
#include "rig/results/store.h"
#include "rig/scenario/dsn.h"
#include "rig/studies/advise.h"
#include "rig/studies/ask.h"

namespace rig {
namespace {

struct Options : ExecutionOptions, AdviseOptions {};

std::vector<Argument> question_arguments(AdviseOptions& options) {
  return {{"--conf", "FILE", "your postgresql.conf", &options.conf},
          {"--dsn", "DSN", "or your live server, which is only read", &options.dsn},
          {"--release", "R", "its release, if the file does not tell", &options.release},
          {"--idle", "N", "idle connections (default: as found, or all)", &options.idle},
          {"--open", "N", "open transactions (default: as found, or 0)", &options.open},
          {"--active", "N", "busy clients (default: as found, or 1)", &options.active},
          {"--cores", "N", "its cores (default: one per busy client)", &options.cores},
          {"--script", "FILE", "your pgbench script (default: select-only)", &options.script},
          {"--setup", "FILE", "a script that makes its tables", &options.script_setup},
          {"--protocol",
           "MODE",
           "simple (default), extended or prepared",
           &options.protocol,
           {"simple", "extended", "prepared"}},
          {"--drop", "N", "tables that a job of yours drops", &options.drop},
          {"--indexes", "N", "indexes of each", &options.indexes},
          {"--toast", "", "each has a TOAST table", &options.toast},
          {"--partitioned", "", "they are partitions of one table", &options.partitioned},
          {"--standby", "", "a standby replays the job", &options.standby},
          {"--what-if", "KEY=VALUE", "release, shared_buffers, max_connections, cores",
           &options.what_ifs},
          {"--bindir", "DIR", "a server's binaries; may be repeated", &options.bindirs}};
}

Strings command_of(AdviseOptions options) {
  if (!options.dsn.empty()) options.dsn = redacted_dsn(options.dsn);
  Strings words = {"connrig", "advise"};
  for (const Argument& argument : question_arguments(options)) {
    if (bool* const* flag = std::get_if<bool*>(&argument.target)) {
      if (**flag) words.push_back(argument.name);
      continue;
    }
    std::string* const* one = std::get_if<std::string*>(&argument.target);
    for (const std::string& value :
         one != nullptr ? Strings{**one} : *std::get<Strings*>(argument.target)) {
      if (!value.empty()) words.insert(words.end(), {argument.name, value});
    }
  }
  return words;
}

int advise(const Options& options) {
  std::optional<Question> earlier;
  if (options.resume && !options.out.empty() && is_file(Path(options.out) / "run.json"))
    earlier = load_run(options.out).header.scenario.question;
  Strings warnings;
  const Question question = ask(options, earlier ? &*earlier : nullptr, warnings);
  if (question.setups.front().bindir.empty()) {
    if (options.dry_run)
      print_plan({.name = "advise", .warnings = warnings, .question = question}, {},
                 options.format);
    throw Refusal(
        "advise times a small throwaway server, and none is installed; run `apt-get install "
        "postgresql`, or give --bindir the folder that holds postgres and initdb");
  }
  Scenario scenario = advise_scenario(question, options.overrides);
  scenario.warnings = warnings;
  const std::optional<Run> run =
      execute_scenario(std::move(scenario), command_of(options), options);
  if (!run) return 0;
  const Summary summary(*run);
  print_verdicts(summary, options.format);
  return summary.has_failures() ? 1 : 0;
}

}  // namespace

Subcommand advise_subcommand() {
  const auto options = std::make_shared<Options>();
  std::vector<Argument> arguments = options->arguments_after(question_arguments(*options));
  std::erase_if(arguments, [](const Argument& argument) { return argument.name == "--perf"; });
  std::ranges::find(arguments, "--set", &Argument::name)->help = "such as measure.repeats=9";
  std::ranges::find(arguments, "--dry-run", &Argument::name)->help =
      "print what was read, and the expected time";
  return {.name = "advise",
          .summary = "Say what connections and drops cost your server",
          .examples = {"--conf /etc/postgresql/16/main/postgresql.conf --idle 2000",
                       "--dsn 'host=db user=me' --drop 5000 --partitioned --standby",
                       "--conf postgresql.conf --what-if release=18 --what-if cores=64"},
          .arguments = arguments,
          .run = [options] { return advise(*options); }};
}

}  // namespace rig
