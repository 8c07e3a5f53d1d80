// connrig run: measures a scenario.

#include <memory>

#include "rig/base/errors.h"
#include "rig/cli/commands.h"
#include "rig/engines/table/engines.h"
#include "rig/run/match_builds.h"
#include "rig/scenario/key.h"
#include "rig/scenario/limits.h"
#include "rig/stats/gate.h"

namespace rig {
namespace {

struct RunOptions : ExecutionOptions {
  std::string scenario;
  Strings connections;
  Strings shards;  // a list, to tell an empty value from none
  Strings fail_over;
  bool details = false;
};

// A scenario may have any name, so the name counts only if the file is none.
Scenario load(const RunOptions& options) {
  try {
    return load_scenario(schema(), options.scenario, options.overrides);
  } catch (const Refusal&) {
    const std::string name = lower(Path(options.scenario).filename().native());
    const bool is_conf = name.ends_with(".conf") || name.starts_with("postgresql.conf");
    if (!is_conf || (!name.starts_with("postgresql.") &&
                     read_if_there(options.scenario).find("workload") != std::string::npos))
      throw;
    throw Refusal(
        in_quotes(options.scenario) +
        " is a server's configuration, and not a scenario; for that, run: connrig advise --conf " +
        shell_quoted(options.scenario));
  }
}

void read_shard(RunOptions& options) {
  if (options.shards.empty()) return;
  if (options.shards.size() > 1) throw Refusal("--shard is given twice; keep one");
  const Strings parts = split(options.shards.front(), '/');
  const auto number = [&](std::size_t part) -> int {
    const double value = parts.size() == 2 ? plain_number(trim(parts[part])).value_or(0) : 0;
    return value >= 1 && value <= kMaxShards && value == std::floor(value) ? value : 0;
  };
  options.shard = number(0);
  options.shard_count = number(1);
  if (options.shard > 0 && options.shard <= options.shard_count) return;
  throw Refusal("--shard: " + in_quotes(options.shards.front()) +
                " is not a share; write K/N, from 1/N to N/N, with N up to " +
                std::to_string(kMaxShards));
}

void check_gate(const Scenario& scenario, const RunOptions& options) {
  if (options.shard_count > 0)
    throw Refusal(
        "--fail-over cannot judge one shard; merge them, and give it to `connrig report`");
  if (std::ranges::all_of(scenario.axes, &Axis::is_numeric)) {
    throw Refusal(
        "--fail-over: this run has no variants to judge; sweep a key such as server.bindir, or "
        "judge two runs with `connrig compare`");
  }
}

int run_scenario(RunOptions& options) {
  read_shard(options);
  for (const std::string& counts : options.connections)
    options.overrides.sweeps.push_back("groups.crowd.count=" + counts);
  Scenario scenario = load(options);
  match_builds(scenario);
  Strings command = {"connrig", "run", options.scenario};
  scenario.gate = limit_of(options.fail_over);
  if (scenario.gate > 0) {
    check_gate(scenario, options);
    command.insert(command.end(), {"--fail-over", options.fail_over.front()});
  }
  const std::optional<Run> saved = execute_scenario(std::move(scenario), command, options);
  if (!saved) return 0;
  const Summary summary(*saved);
  print_run(summary, options.format, options.details);
  if (summary.has_failures()) return 1;
  const std::optional<Gate> gate = gate_of(summary, summary.scenario().gate);
  return gate ? exit_status_of(gate->outcome()) : 0;
}

}  // namespace

Subcommand run_subcommand() {
  const auto options = std::make_shared<RunOptions>();
  std::vector<Argument> arguments = options->arguments_after(
      {{.name = "SCENARIO",
        .help = "a TOML file, or a name from `connrig list`",
        .target = &options->scenario,
        .is_required = true},
       {"--sweep", "KEY=V1,V2", "try each; also 250..2000:250, 1..64:x2",
        &options->overrides.sweeps},
       {"--connections", "N1,N2", "short for --sweep groups.crowd.count=N1,N2",
        &options->connections},
       {"--case", "NAME", "run only this case; may be repeated", &options->overrides.cases},
       {"--unset", "KEY", "leave out a key or a table of the scenario", &options->overrides.unsets},
       {"--shard", "K/N", "run the Kth of N shares, for `connrig merge`", &options->shards}});
  arguments.push_back(gate_argument(options->fail_over, "repeat until it can judge each variant"));
  arguments.push_back(details_argument(options->details));
  return {
      {"run",
       "Run a scenario",
       {"mvcc-catalog --set groups.crowd.holds=nothing",
        "my.toml --sweep server.procarray=dense,simd --connections 0,1k,10k", "pool-size --dry-run",
        "drop-gc --out gc --resume", "many-cores --shard 2/4 --out part2 --resume"},
       arguments},
      [options] { return run_scenario(*options); }};
}

}  // namespace rig
