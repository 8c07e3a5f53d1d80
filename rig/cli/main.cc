// The command line, and the exit status.

#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "rig/base/errors.h"
#include "rig/base/log.h"
#include "rig/base/text.h"
#include "rig/base/version.h"
#include "rig/cli/commands.h"
#include "rig/cli/output.h"
#include "rig/scenario/parse.h"

namespace rig {
namespace {

constexpr char kExamples[] = R"(Examples:
  connrig run demo
  connrig run idle-connections --connections 0..2000:500 --format csv
  connrig run demo --set server.release=15 --set engine=postgres
  connrig report results/demo-20270101-120000 --format markdown
  connrig compare before after --fail-over 10
  connrig validate --bindir /usr/lib/postgresql/15/bin

Results go to stdout, and progress to stderr. Exit status: 0 done, 1 a point
or a gate failed, 2 bad input or refused before starting, 128+n on signal n.)";

constexpr char kRunExamples[] = R"(Examples:
  connrig run mvcc-catalog --set groups.crowd.holds=nothing
  connrig run my.toml --sweep server.procarray=dense,simd --connections 0,1k,10k
  connrig run pool-size --dry-run
  connrig run drop-gc --out gc --resume)";

// Any letter case, and a guess at a misspelling.
CLI::Validator one_of(const Strings& choices) {
  return {[=](std::string& text) -> std::string {
            try {
              text = parse_value({.kind = Kind::kChoice, .choices = choices}, text).text;
              return "";
            } catch (const Refusal& problem) {
              return problem.what();
            }
          },
          ""};
}

void add_format(CLI::App& command, Options& options) {
  command.add_option("--format", options.format, "text (default), csv, json, markdown or html")
      ->transform(one_of({"text", "csv", "json", "markdown", "html"}))
      ->type_name("F");
}

void add_details(CLI::App& command, Options& options) {
  command.add_flag("--details", options.details, "in text, show every table, as HTML does");
}

CLI::Option* add_repeatable(CLI::App& command, const std::string& name, Strings& values,
                            const std::string& type, const std::string& help) {
  return command
      .add_option_function<std::string>(
          name, [&values](const std::string& value) { values.push_back(value); }, help)
      ->trigger_on_parse()
      ->type_name(type);
}

void add_execution(CLI::App& command, Options& options) {
  add_repeatable(command, "--set", options.overrides.sets, "KEY=VALUE",
                 "set a key, or pin a swept one");
  command.add_option("--out", options.out, "a new folder (default: under results/)")
      ->type_name("DIR");
  add_format(command, options);
  command.add_flag("--dry-run", options.dry_run, "print the points, memory and expected time");
  command.add_flag("--resume", options.resume, "run only what --out still lacks");
  command.add_option("--perf", options.perf, "stat or record: run each point under perf too")
      ->transform(one_of({"stat", "record"}))
      ->type_name("MODE");
}

// CLI11 would repeat every stray word, and one may be part of a password.
void refuse_extras(const CLI::App& app) {
  const Strings extras = app.remaining(true);
  if (extras.empty()) return;
  const bool has_command = !app.get_subcommands().empty();
  const CLI::App& command = has_command ? *app.get_subcommands().front() : app;
  Strings known;
  for (const CLI::Option* option : command.get_options()) {
    if (option->nonpositional()) known.push_back(option->get_name());
  }
  for (const CLI::App* each : command.get_subcommands({})) known.push_back(each->get_name());
  const std::string word = split(extras.front(), '=').front();
  if (has_command && !word.starts_with('-')) {
    throw Refusal(
        "there are too many arguments; put quotes around a value with spaces, and --set before "
        "each KEY=VALUE");
  }
  throw Refusal(in_quotes(word) + " is not known; " + suggest(word, known));
}

int dispatch(int argc, char** argv) {
  Options options;
  Strings connections;
  std::string fail_over;
  CLI::App app(
      "Measures how the cost of snapshots and of buffer invalidation grows with the\n"
      "number of backends, on an emulator of PostgreSQL or on a real server.",
      "connrig");
  app.allow_extras()->require_subcommand(0, 1)->footer(kExamples);
  app.set_version_flag("--version", "connrig " + std::string(kVersion) + " (" + kRevision + ")",
                       "Print the version and exit");
  app.get_formatter()->column_width(28);

  CLI::App& run = *app.add_subcommand("run", "Run a scenario")->footer(kRunExamples);
  run.add_option("SCENARIO", options.subject, "a TOML file, or a name from `connrig list`")
      ->required()
      ->type_name("");
  add_repeatable(run, "--sweep", options.overrides.sweeps, "KEY=V1,V2",
                 "try each; also 250..2000:250, 1..64:x2");
  add_repeatable(run, "--connections", connections, "N1,N2",
                 "short for --sweep groups.crowd.count=N1,N2");
  add_repeatable(run, "--case", options.overrides.cases, "NAME",
                 "run only this case; may be repeated");
  add_execution(run, options);
  add_details(run, options);

  CLI::App& report = *app.add_subcommand("report", "Print a saved run")
                          ->footer("Example:\n  connrig report DIR --format csv");
  report.add_option("DIR", options.subject, "a results folder")->required()->type_name("");
  add_format(report, options);
  add_details(report, options);

  CLI::App& compare = *app.add_subcommand("compare", "Compare two saved runs")
                           ->footer("Example:\n  connrig compare before after --fail-over 10");
  compare.add_option("DIR_A", options.subject, "the baseline")->required()->type_name("");
  compare.add_option("DIR_B", options.second_folder, "the run to judge")->required()->type_name("");
  compare.add_option("--fail-over", fail_over, "exit 1 if a row of B is this much slower")
      ->type_name("PERCENT");
  add_format(compare, options);

  CLI::App& validate =
      *app.add_subcommand("validate", "Check the emulator against a real server")
           ->footer("Example:\n  connrig validate --bindir /usr/lib/postgresql/15/bin");
  validate.add_option("--bindir", options.bindir, "its binaries (default: the installed ones)")
      ->type_name("DIR");
  validate.add_option("--backends", options.backends, "the crowd's size (default: 2000)")
      ->type_name("N");
  validate.add_option("--pool", options.pool, "the larger pool (default: 8GB)")->type_name("SIZE");
  add_execution(validate, options);

  CLI::App& list = *app.add_subcommand("list", "Show scenarios, workloads, designs and releases")
                        ->footer("Example:\n  connrig list keys");
  list.add_option("WHAT", options.subject, "scenarios, workloads, designs, releases or keys")
      ->type_name("");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    print(text.str());
    return 0;
  } catch (const CLI::ParseError& error) {
    throw Refusal(printable(error.what()) + "; see `connrig --help`");
  }
  refuse_extras(app);
  for (const std::string& counts : connections)
    options.overrides.sweeps.push_back("groups.crowd.count=" + counts);
  if (compare.count("--fail-over") > 0) {
    if (fail_over.ends_with('%')) fail_over.pop_back();
    if (!CLI::detail::lexical_cast(fail_over, options.fail_over) || !(options.fail_over >= 0)) {
      throw Refusal("--fail-over: " + in_quotes(fail_over) +
                    " is not a percentage; write a number such as 10");
    }
  }

  if (run.parsed()) return run_scenario_command(options);
  if (report.parsed()) return report_command(options);
  if (compare.parsed()) return compare_command(options);
  if (validate.parsed()) return validate_command(options);
  if (list.parsed()) return list_command(options);
  write_all(STDERR_FILENO, app.help());
  return 2;
}

}  // namespace
}  // namespace rig

int main(int argc, char** argv) {
  // A closed pipe or a full quota must be an error that we can clean up after. And we must be able
  // to wait for our children, whatever our parent has left us.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  // If stdout were closed, the samples' file could take its number.
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  try {
    return rig::dispatch(argc, argv);
  } catch (const rig::Interrupted& interruption) {
    return 128 + interruption.signal;
  } catch (const rig::Refusal& refusal) {
    rig::log_error(refusal.what());
    return 2;
  } catch (const std::exception& error) {
    rig::log_error(error.what());
    return 1;
  }
}
