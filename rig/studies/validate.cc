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
  std::string sweep;      // along which the slopes are compared,
  Strings groups = {""};  // or else those whose rates are
  std::string together;   // see Point::together
};

// clang-format off
std::vector<CheckedCase> cases_for(const std::string& snapshots, const Value& backends,
                                   const Value& pool) {
  const std::string probe = "groups.probe.";
  const std::string by_backends = "groups.crowd.count=0," + backends.text;
  const std::string idle = fmt::format("{:.0f}", 2.5 * backends.number);
  std::vector<CheckedCase> cases = {
      {.name = "1. snapshot, per idle backend", .tolerance = 1.25,
       .sets = {probe + "workload=" + snapshots}, .sweep = by_backends, .together = "idle"},
      {.name = "2. snapshot, per open transaction", .tolerance = 1.25,
       .sets = {probe + "workload=" + snapshots, "groups.crowd.holds=xid"}, .sweep = by_backends,
       .together = "open"},
      {.name = "3. drop, per buffer", .tolerance = 1.25,
       .sets = {probe + "workload=drop", probe + "relations=200", probe + "blocks=0",
                "groups.crowd.count=0"},
       .sweep = "server.shared_buffers=128MB," + pool.text, .together = "pools"},
      {.name = "4. drop, per backend", .tolerance = 2,
       .sets = {probe + "workload=drop", probe + "relations=1500", probe + "blocks=0"},
       .sweep = by_backends, .together = "idle"},
      {.name = "5. function create and drop, per backend", .tolerance = 2,
       .sets = {probe + "workload=ddl", probe + "objects=5000", "groups.crowd.holds=xid"},
       .sweep = by_backends, .together = "open"},
      {.name = "6. select-only, " + idle + " idle", .tolerance = 1.15,
       .sets = {probe + "workload=transaction", "groups.crowd.count=" + idle,
                "measure.duration=1s"},
       .groups = {"probe"}},
      {.name = "7. tpcb-like, " + backends.text + " open", .tolerance = 1.25,
       .sets = {probe + "workload=transaction", probe + "like=tpcb-like", "groups.crowd.holds=xid",
                "groups.crowd.count=" + backends.text, "measure.duration=1s"},
       .groups = {"probe"}}};
  for (const std::string each : {"1", "8", "32"}) {
    cases.push_back({.name = fmt::format("8. {0}+{0}", each), .tolerance = 1.5,
        .sets = {"groups.readers.workload=snapshot", "groups.readers.count=" + each,
                 "groups.writers.workload=commit", "groups.writers.count=" + each,
                 "groups.readers.work=measured", "groups.writers.work=measured",
                 "groups.crowd.count=0", "measure.repeats=11"},
        .groups = {"readers", "writers"}});
  }
  return cases;
}
// clang-format on

std::vector<CheckedCase> only_lines(std::vector<CheckedCase> cases, const Strings& lines) {
  if (!lines.empty())
    std::erase_if(cases, [&](const CheckedCase& each) {
      return std::ranges::count(lines, each.name.substr(0, 1)) == 0;
    });
  return cases;
}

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

  const std::string emulated = nearest_release(release);
  const bool is_known = emulated == release;
  const bool reuses = procarray::release_preset(emulated).snapshot_reuse;
  const std::vector<CheckedCase> wanted =
      only_lines(cases_for(reuses ? "commit" : "snapshot", backends, pool), settings.lines);
  const auto has_line = [&](std::string_view numbers) {
    return std::ranges::any_of(wanted, [&](const CheckedCase& each) {
      return numbers.find(each.name[0]) != std::string::npos;
    });
  };
  std::string description = "Both engines, interleaved.";
  if (has_line("12345"))
    description += fmt::format(" Slopes are from 0 to {} backends, and from 128MB to {}.",
                               backends.text, pool.text);
  if (reuses && has_line("12"))
    description += " Lines 1 and 2 commit between snapshots, so that reuse does not hide the scan.";
  if (has_line("67"))
    description +=
        " Lines 6 and 7 are one client of pgbench, beside idle connections and beside open "
        "transactions.";
  if (has_line("8"))
    description += " In line 8 readers take snapshots, while as many writers commit.";
  if (!is_known)
    description += " The emulator knows no " + release + ", and runs as " + emulated + ".";

  const Overrides base{
      .sets = {"name=The emulator against PostgreSQL " + release, "description=" + description,
               (is_known ? "server.release=" : "server.default_release=") + emulated,
               "groups.crowd.workload=idle", "measure.repeats=5", "measure.duration=300ms",
               "measure.patience=2s"},
      .sweeps = {"engine=emulator,postgres"}};
  std::vector<std::pair<std::string, Overrides>> cases;
  std::vector<Check> checks;
  for (const CheckedCase& each : wanted) {
    cases.push_back({each.name, {each.sets, each.sweep.empty() ? Strings() : Strings{each.sweep}}});
    for (const std::string& group : each.groups)
      checks.push_back({each.name, each.tolerance, group});
  }
  Scenario scenario = build_scenario(schema(), "validate", base, cases, overrides);
  scenario.checks = checks;
  for (Point& point : scenario.points)
    point.together = std::ranges::find(wanted, point.case_name, &CheckedCase::name)->together;
  return scenario;
}

}  // namespace rig
