#include "rig/studies/validate.h"

#include <fmt/core.h>

#include <algorithm>

#include "procarray/releases.h"
#include "rig/base/errors.h"
#include "rig/base/text.h"
#include "rig/engines/postgres/postgres.h"
#include "rig/engines/table/engines.h"
#include "rig/scenario/parse.h"

namespace rig {
namespace {

struct CheckedCase {
  std::string name;
  double tolerance;
  Strings sets;
  std::string sweep;
};

// clang-format off
std::vector<CheckedCase> cases_for(const std::string& snapshots, const Value& backends,
                                   const Value& pool) {
  const std::string probe = "groups.probe.";
  const std::string by_backends = "groups.crowd.count=0," + backends.text;
  return {
      {.name = "1. snapshot, per idle backend", .tolerance = 1.25,
       .sets = {probe + "workload=" + snapshots}, .sweep = by_backends},
      {.name = "2. snapshot, per open transaction", .tolerance = 1.25,
       .sets = {probe + "workload=" + snapshots, "groups.crowd.holds=xid"}, .sweep = by_backends},
      {.name = "3. drop, per buffer", .tolerance = 1.25,
       .sets = {probe + "workload=drop", probe + "relations=200", probe + "blocks=0",
                "groups.crowd.count=0"},
       .sweep = "server.shared_buffers=128MB," + pool.text},
      {.name = "4. drop, per backend", .tolerance = 2,
       .sets = {probe + "workload=drop", probe + "relations=1500", probe + "blocks=0"},
       .sweep = by_backends},
      {.name = "5. function create and drop, per backend", .tolerance = 2,
       .sets = {probe + "workload=ddl", probe + "objects=5000", "groups.crowd.holds=xid"},
       .sweep = by_backends}};
}
// clang-format on

Value option_value(const char* option, const std::string& key, const std::string& text) {
  try {
    return parse_value(schema().find_key(key), text);
  } catch (const Refusal& problem) {
    throw Refusal(fmt::format("{}: {}", option, problem.what()));
  }
}

}  // namespace

Scenario validate_scenario(ValidateSettings& settings, Overrides overrides) {
  if (settings.bindir.empty()) settings.bindir = default_bindir();
  overrides.sets.insert(overrides.sets.begin(), "server.bindir=" + settings.bindir);
  const std::string release = release_in(settings.bindir);
  const Value backends = option_value("--backends", "groups.crowd.count", settings.backends);
  const Value pool = option_value("--pool", "server.shared_buffers", settings.pool);
  if (backends.number == 0 || pool.number <= 16384)
    throw Refusal("a slope needs two points; give --backends above 0, and --pool above 128MB");

  // A server that is newer than every preset, as a build of master is, stands beside the newest.
  const std::vector<std::string_view> known = procarray::releases();
  const bool is_known = std::ranges::count(known, release) != 0;
  const std::string emulated(is_known ? release : known.end()[-2]);
  const bool reuses = procarray::release_preset(emulated).snapshot_reuse;
  std::string description =
      fmt::format("Both engines, interleaved, from 0 to {} backends, and from 128MB to {}.",
                  backends.text, pool.text);
  if (reuses)
    description += " Lines 1 and 2 commit between snapshots, so that reuse does not hide the scan.";
  if (!is_known)
    description += " The emulator knows no " + release + ", and runs as " + emulated + ".";

  const Overrides base{
      .sets = {"name=The emulator against PostgreSQL " + release, "description=" + description,
               (is_known ? "server.release=" : "server.default_release=") + emulated,
               "groups.crowd.workload=idle", "measure.repeats=5", "measure.duration=300ms",
               "measure.patience=2s"},
      .sweeps = {"engine=emulator,postgres"}};
  std::vector<std::pair<std::string, Overrides>> cases;
  std::vector<SlopeCheck> checks;
  for (const CheckedCase& each : cases_for(reuses ? "commit" : "snapshot", backends, pool)) {
    cases.push_back({each.name, {each.sets, {each.sweep}}});
    checks.push_back({each.name, each.tolerance});
  }
  Scenario scenario = build_scenario(schema(), "validate", base, cases, overrides);
  scenario.checks = checks;
  return scenario;
}

}  // namespace rig
