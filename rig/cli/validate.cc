// connrig validate: one scenario on both engines, and a verdict on each of its slopes.

#include <fmt/core.h>

#include <algorithm>

#include "procarray/releases.h"
#include "rig/base/errors.h"
#include "rig/cli/execution.h"
#include "rig/cli/output.h"
#include "rig/engines/postgres/postgres.h"
#include "rig/report/other_reports.h"
#include "rig/scenario/parse.h"
#include "rig/scenario/schema.h"

namespace rig {
namespace {

struct Check {
  const char* name;
  double tolerance;
  const char* keys;  // {0} is the snapshot workload, {1} the backends, {2} the pool
};

constexpr Check kChecks[] = {
    {"1. snapshot, per idle backend", 1.25, R"(
     groups.probe.workload = "{0}"
     sweep."groups.crowd.count" = [0, {1}])"},
    {"2. snapshot, per open transaction", 1.25, R"(
     groups.probe.workload = "{0}"
     groups.crowd.holds = "xid"
     sweep."groups.crowd.count" = [0, {1}])"},
    {"3. drop, per buffer", 1.25, R"(
     groups.probe = {{ workload = "drop", relations = 200, blocks = 0 }}
     groups.crowd.count = 0
     sweep."server.shared_buffers" = ["128MB", "{2}"])"},
    {"4. drop, per backend", 2, R"(
     groups.probe = {{ workload = "drop", relations = 1500, blocks = 0 }}
     sweep."groups.crowd.count" = [0, {1}])"},
    {"5. function create and drop, per backend", 2, R"(
     groups.probe = {{ workload = "ddl", objects = 5000 }}
     groups.crowd.holds = "xid"
     sweep."groups.crowd.count" = [0, {1}])"},
};

Value option_value(const char* option, const std::string& key, const std::string& text) {
  try {
    return parse_value(find_key(key), text);
  } catch (const Refusal& problem) {
    throw Refusal(fmt::format("{}: {}", option, problem.what()));
  }
}

std::string scenario_text(const std::string& release, const Options& options) {
  const Value backends = option_value("--backends", "groups.crowd.count", options.backends);
  const Value pool = option_value("--pool", "server.shared_buffers", options.pool);
  if (backends.number == 0 || pool.number <= 16384) {
    throw Refusal("a slope needs two points; give --backends above 0, and --pool above 128MB");
  }
  // A server that is newer than every preset, as a build of master is, stands beside the newest.
  const std::vector<std::string_view> known = procarray::releases();
  const std::string emulated(std::ranges::count(known, release) != 0 ? release : known.end()[-2]);
  const bool reuses = procarray::release_preset(emulated).snapshot_reuse;
  std::string text = fmt::format(
      R"(
     name = "The emulator against PostgreSQL {0}"
     description = "Both engines, interleaved, from 0 to {1} backends, and from 128MB to {2}.{3}{4}"
     server.{5} = "{6}"
     groups.crowd.workload = "idle"
     measure = {{ repeats = 5, duration = "300ms", patience = "2s" }}
     sweep.engine = ["emulator", "postgres"])",
      release, backends.text, pool.text,
      reuses ? " Lines 1 and 2 commit between snapshots, so that reuse does not hide the scan."
             : "",
      emulated == release ? ""
                          : " The emulator knows no " + release + ", and runs as " + emulated + ".",
      emulated == release ? "release" : "default_release", emulated);
  for (const Check& check : kChecks) {
    text += fmt::format("\n[[cases]]\nname = \"{}\"", check.name);
    text += fmt::format(fmt::runtime(check.keys), reuses ? "commit" : "snapshot", backends.text,
                        pool.text);
  }
  return text;
}

}  // namespace

int validate_command(const Options& options) {
  const std::string bindir = options.bindir.empty() ? default_bindir().string() : options.bindir;
  Overrides overrides = options.overrides;
  overrides.sets.insert(overrides.sets.begin(), "server.bindir=" + bindir);
  std::optional<Run> run;
  {
    EventLoop loop;
    const std::string text = scenario_text(release_in(loop, bindir), options);
    run = execute_scenario(loop, parse_scenario(text, "validate", overrides),
                           {"connrig", "validate", "--bindir", bindir, "--backends",
                            options.backends, "--pool", options.pool},
                           options);
    loop.poll();
  }
  if (!run) return 0;

  const Summary summary(*run);
  std::vector<FidelityLine> lines;
  for (const Check& check : kChecks)
    lines.push_back(judge_fidelity(summary, check.name, check.tolerance));
  if (is_for_programs(options.format)) {
    print(fidelity_workbook(summary, lines), options.format);
  } else {
    print(fidelity_report(summary, lines), options.format);
  }
  return summary.has_failures() ? 1 : 0;
}

}  // namespace rig
