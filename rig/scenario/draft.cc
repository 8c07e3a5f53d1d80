#include "rig/scenario/draft.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "rig/base/errors.h"
#include "rig/base/text.h"
#include "rig/scenario/key.h"
#include "rig/scenario/limits.h"

namespace rig {
namespace {

// The assignment that wins, for each key of one case.
using Winners = std::map<std::string, const Assignment*>;

constexpr char kLabel[] = "server.label";

Refusal refusal(const Assignment& assignment, const std::string& problem) {
  return Refusal(fmt::format("{}: {}: {}", assignment.place, printable(assignment.key), problem));
}

std::vector<const Assignment*> all_assignments(const Draft& draft) {
  std::vector<const Assignment*> all;
  all.reserve(draft.base.size());
  for (const Assignment& assignment : draft.base) all.push_back(&assignment);
  for (const Case& each : draft.cases) {
    for (const Assignment& assignment : each.assignments) all.push_back(&assignment);
  }
  for (const Assignment& assignment : draft.overrides) all.push_back(&assignment);
  return all;
}

// A group's key must mean something to one of the workloads that the group is ever given.
void check_groups(const Schema& schema, const std::vector<const Assignment*>& assignments) {
  std::map<std::string, std::set<std::string>> workloads_of;
  for (const Assignment* assignment : assignments) {
    const std::string group = group_of(assignment->key);
    if (key_in_group(assignment->key) != "workload") continue;
    for (const Value& value : assignment->values) workloads_of[group].insert(value.text);
    if (workloads_of.size() > kMaxGroups) {
      throw refusal(*assignment, fmt::format("there are over {} groups; use fewer", kMaxGroups));
    }
  }
  for (const Assignment* assignment : assignments) {
    const std::string group = group_of(assignment->key);
    if (group.empty()) continue;
    if (!workloads_of.contains(group)) {
      Strings groups;
      for (const auto& known : workloads_of) groups.push_back(known.first);
      throw refusal(
          *assignment,
          fmt::format("the group has no workload; set groups.{}.workload{}", printable(group),
                      groups.empty() ? "" : "; or " + suggest(group, groups)));
    }
    const auto takes_it = [&](const std::string& workload) {
      return key_among(schema.keys_of(schema.workload(workload)), key_in_group(assignment->key)) !=
             nullptr;
    };
    const std::set<std::string>& given = workloads_of[group];
    if (std::ranges::any_of(given, takes_it)) continue;
    Strings takers;
    for (const WorkloadDescription& workload : schema.workloads) {
      if (takes_it(workload.facts.name)) takers.push_back(workload.facts.name);
    }
    throw refusal(*assignment, fmt::format("the workload {} has no such key; remove it, or use {}",
                                           *given.begin(), list_in_words(takers, "or")));
  }
}

std::vector<Axis> find_axes(const std::vector<const Assignment*>& assignments, const Draft& draft) {
  std::vector<Axis> axes;
  if (!draft.cases.empty()) axes.push_back({"case"});
  for (const Assignment* assignment : assignments) {
    if (!assignment->is_swept || assignment->key == kLabel ||
        std::ranges::count(axes, assignment->key, &Axis::key) != 0)
      continue;
    axes.push_back({assignment->key, assignment->is_numeric});
    if (axes.size() > kMaxSweptKeys) {
      throw refusal(*assignment, fmt::format("over {} keys are swept; sweep fewer", kMaxSweptKeys));
    }
  }
  return axes;
}

Problem check_group(const Point& point, const Group& group, const Schema& schema) {
  if (group.rate > 0 && group.think_time > 0)
    return {"rate", "it cannot be combined with think_time; keep one"};
  for (const Group& other : point.groups) {
    if (group.needs.pgbench.scale == 0 || other.needs.pgbench.scale == 0) continue;
    const char* const key = group.needs.pgbench.scale != other.needs.pgbench.scale ? "scale"
                            : group.needs.pgbench.partitions != other.needs.pgbench.partitions
                                ? "partitions"
                                : nullptr;
    if (key != nullptr)
      return {key, "the group " + other.name + " uses the same tables; give both the same value"};
  }
  return schema.workload(group.workload.name).check(group);
}

void check_point(const Point& point, const Winners& winners, const Draft& draft,
                 Strings& warnings) {
  const auto refuse = [&](const std::string& key, const std::string& problem) {
    return winners.contains(key) ? refusal(*winners.at(key), problem)
                                 : Refusal(fmt::format("{}: {}: {}", draft.file, key, problem));
  };
  const auto heed = [&](const Problem& problem) {
    if (problem.key.empty()) return;
    const Refusal complaint = refuse(problem.key, problem.text);
    if (!problem.is_warning) throw Refusal(complaint);
    if (std::ranges::count(warnings, std::string(complaint.what())) == 0)
      warnings.emplace_back(complaint.what());
  };
  std::int64_t backends = 0;
  for (const Group& group : point.groups) {
    const std::string prefix = "groups." + group.name + ".";
    backends += group.count;
    if (backends > kMaxBackends) {
      throw refuse(prefix + "count", fmt::format("the point has over {} backends, which is the "
                                                 "limit; lower the counts",
                                                 kMaxBackends));
    }
    Problem problem = check_group(point, group, draft.schema);
    if (!problem.key.empty()) problem.key.insert(0, prefix);
    heed(problem);
  }
  heed(check_standby(point));
  heed(check_slots(point));
  heed(check_lock_table(point));
  if (point.server.is_existing() && !point.server.bindir.text.empty()) {
    throw refuse("server.dsn", "it cannot be combined with server.bindir; keep one");
  }
}

// The swept key whose values a list of labels names, or nothing if there is no such list.
std::string labelled_key(const Winners& winners) {
  if (!winners.contains(kLabel) || winners.at(kLabel)->values.size() == 1) return "";
  const Assignment& labels = *winners.at(kLabel);
  Strings keys;
  for (const auto& [key, assignment] : winners) {
    if (key.starts_with("server.") && key != kLabel && assignment->values.size() > 1 &&
        !assignment->is_numeric)
      keys.push_back(key);
  }
  if (std::ranges::any_of(keys, names_a_server)) std::erase_if(keys, std::not_fn(names_a_server));
  if (keys.size() != 1) {
    throw refusal(labels,
                  "it is not clear which builds these name; sweep server.bindir, or just one other "
                  "server key, or give each case one label");
  }
  if (const std::size_t count = winners.at(keys[0])->values.size(); count != labels.values.size()) {
    throw refusal(
        labels,
        fmt::format("there are {} labels for the {} values of {}; give one for each, in order",
                    labels.values.size(), count, keys[0]));
  }
  return keys[0];
}

// Counts through the cross product, with the last axis fastest.
void add_points(const Case& which, const Winners& winners, std::size_t count, const Draft& draft,
                Scenario& scenario) {
  const std::string labelled = labelled_key(winners);
  for (std::size_t number = 0; number < count; ++number) {
    Point& point = scenario.points.emplace_back();
    for (const auto& [key, assignment] : winners) {
      if (!is_run_wide(key)) point.settings[key] = assignment->values.front();
    }
    if (!draft.cases.empty()) point.settings["case"] = {which.name};
    point.coordinates.resize(scenario.axes.size());
    std::size_t rest = number;
    for (std::size_t axis = scenario.axes.size(); axis-- > 0;) {
      const std::string& key = scenario.axes[axis].key;
      if (!winners.contains(key)) continue;
      const std::vector<Value>& values = winners.at(key)->values;
      point.coordinates[axis] = point.settings[key] = values[rest % values.size()];
      if (key == labelled)
        point.settings[kLabel] = winners.at(kLabel)->values[rest % values.size()];
      rest /= values.size();
    }
    complete(draft.schema, point.settings);
    fill_in(draft.schema, point);
    for (std::size_t axis = 0; axis < scenario.axes.size(); ++axis) {
      const auto found = point.settings.find(scenario.axes[axis].key);
      if (found != point.settings.end()) point.coordinates[axis] = found->second;
    }
    check_point(point, winners, draft, scenario.warnings);
  }
}

// Why no point of the run has a use for the key, with the remedy; or nothing.
std::string why_unused(const Assignment& assignment, const Schema& schema,
                       const Scenario& scenario) {
  const auto any_point = [&](auto test) { return std::ranges::any_of(scenario.points, test); };
  const auto set_engine = [&](const EngineTraits& traits) {
    return "set engine = \"" + schema.engine_like(traits) + "\"";
  };
  const std::string& key = assignment.key;
  const Key::Scope scope = assignment.spec->scope;
  if (scope == Key::kOnAServer &&
      !any_point([](const Point& each) { return each.traits.runs_postgres; }))
    return "only a real server has a use for it; " + set_engine({.runs_postgres = true});
  if (scope == Key::kOnAMachine &&
      !any_point([](const Point& each) { return each.traits.is_simulated; }))
    return "only the simulator has a machine; " + set_engine({.is_simulated = true}) +
           ", or remove it";
  if (scope == Key::kStandsInForAServer &&
      !any_point([](const Point& each) { return !each.traits.is_real(); }))
    return "a real server does its own; remove it, or " + set_engine({});
  if (!group_of(key).empty() && key_in_group(key) != "think_time" &&
      !any_point([&](const Point& each) { return each.settings.contains(key); }))
    return "no workload of this run has that key; remove it";
  return "";
}

// A key without effect must not look as if it had been measured.
void check_effect(const Assignment& assignment, const Winners& winners, bool has_every_case,
                  const Schema& schema, Scenario& scenario) {
  const std::string& key = assignment.key;
  if (key.starts_with("standby.") && !winners.contains("standby.enabled"))
    throw refusal(assignment, "there is no standby; set standby.enabled = true");
  const std::string problem = why_unused(assignment, schema, scenario);
  if (problem.empty()) return;
  const bool needs_a_server = assignment.spec->scope == Key::kOnAServer;
  const bool is_for_work = needs_a_server && key != "server.dsn" &&
                           std::ranges::any_of(scenario.points, &Point::measures_work);
  // Whoever names a server or a machine and forgets the engine must not get another's figures.
  const bool forgot_engine = !winners.contains("engine");
  if (forgot_engine && names_a_server(key)) {
    throw refusal(
        assignment,
        fmt::format(
            R"(it names a real server, but the default engine is the {0}; set engine = "{1}", or engine = "{0}" to {2})",
            schema.engines.front().name, schema.engine_like({.runs_postgres = true}),
            is_for_work ? "only measure `work` on it" : "leave the server alone"));
  }
  if (is_for_work) return;
  // A file's key may be for a case that was not asked for.
  const bool is_meant_for_this_run = has_every_case || assignment.place.starts_with("--");
  const bool names_a_machine = assignment.spec->scope == Key::kOnAMachine;
  if (assignment.values.size() > 1 || (forgot_engine && names_a_machine && is_meant_for_this_run))
    throw refusal(assignment, problem);
  if (has_every_case || needs_a_server)
    scenario.warnings.emplace_back(refusal(assignment, problem).what());
}

// Not where the emulator runs the same case, since the two would then differ in size.
void yield_to_a_server(const Schema& schema, Winners& winners, Strings& warnings) {
  const auto is_real = [&](const Value& engine) {
    return schema.engine(engine.text).traits.runs_postgres;
  };
  if (!winners.contains("server.dsn") || !winners.contains("engine") ||
      !std::ranges::all_of(winners.at("engine")->values, is_real))
    return;
  std::erase_if(winners, [&](const auto& winner) {
    if (!winner.second->yields_to_a_server) return false;
    const std::string warning =
        winner.first + ": the existing server keeps its own, in place of this scenario's " +
        winner.second->values.front().text;
    if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    return true;
  });
}

void add_unit(const Schema& schema, const std::string& name, Scenario& scenario) {
  const Key& key = schema.find_key(name);
  const std::string own = (key.kind == Kind::kVariable ? "unit of " : "") + split(name, '.').back();
  scenario.units[name] = {.step = key.unit.empty() ? own : key.unit,
                          .scale = key.kind == Kind::kPages      ? "pages"
                                   : key.kind == Kind::kShare    ? "share"
                                   : key.kind == Kind::kDuration ? "time"
                                                                 : "count"};
}

}  // namespace

double Assignment::bytes() const {
  double sum = 0;
  for (const Value& value : values) sum += value.text.size() + value.content.size();
  return sum;
}

void expand(Draft draft, Scenario& scenario) {
  check_groups(draft.schema, all_assignments(draft));
  const bool has_every_case =
      std::erase_if(draft.cases, [](const Case& each) { return !each.is_wanted; }) == 0;
  scenario.axes = find_axes(all_assignments(draft), draft);

  const std::vector<Case> only_case(1);
  const std::vector<Case>& cases = draft.cases.empty() ? only_case : draft.cases;
  std::vector<Winners> winners;
  std::vector<std::size_t> counts;
  double points = 0;
  double values = 0;
  double bytes = 0;
  for (const Case& each : cases) {
    Winners& winning = winners.emplace_back();
    for (const auto* layer :
         {&std::as_const(draft).base, &each.assignments, &std::as_const(draft).overrides}) {
      for (const Assignment& assignment : *layer) winning[assignment.key] = &assignment;
    }
    yield_to_a_server(draft.schema, winning, scenario.warnings);
    double count = 1;
    double bytes_each = 0;
    for (const auto& [key, winner] : winning) {
      count *= key == kLabel ? 1 : winner->values.size();
      bytes_each += winner->bytes() / winner->values.size();
    }
    points += count;
    values += count * winning.size();
    if (points > kMaxPoints || values > kMaxValues) {
      throw Refusal(
          fmt::format("{}: the sweep has {:.0f} points or more, and the limit is {} points "
                      "or {} values in all; sweep fewer values, or split it into several runs",
                      draft.file, points, kMaxPoints, kMaxValues));
    }
    bytes += count * bytes_each;
    if (bytes > kMaxTextBytes) {
      throw Refusal(
          fmt::format("{}: each point has its own copy of the scripts, and together they "
                      "are over {} MB; shorten them, or sweep fewer values",
                      draft.file, kMaxTextBytes >> 20));
    }
    counts.push_back(count);
  }
  for (std::size_t i = 0; i < cases.size(); ++i) {
    add_points(cases[i], winners[i], counts[i], draft, scenario);
    settle_case(draft.schema, std::span(scenario.points).last(counts[i]));
    if (!cases[i].baseline.empty() &&
        std::ranges::count(cases, cases[i].baseline, &Case::name) != 0)
      scenario.baselines[cases[i].name] = cases[i].baseline;
  }
  if (std::ranges::all_of(scenario.points, [](const Point& p) { return p.backends() == 0; })) {
    throw Refusal(draft.file +
                  ": no group has a backend; add [groups.probe] with workload = \"snapshot\"");
  }
  std::set<const Assignment*> seen;
  for (const Winners& of_case : winners) {
    for (const auto& [key, winner] : of_case) {
      if (seen.insert(winner).second)
        check_effect(*winner, of_case, has_every_case, draft.schema, scenario);
    }
  }
  for (const Axis& axis : scenario.axes) {
    if (axis.is_numeric) add_unit(draft.schema, axis.key, scenario);
  }
  for (const Contrast& contrast : scenario.published.contrasts) {
    if (!contrast.per.empty()) add_unit(draft.schema, contrast.per, scenario);
  }
}

}  // namespace rig
