// What went wrong, and what may mislead.

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "rig/base/units.h"
#include "rig/report/sections.h"
#include "rig/results/hosts.h"

namespace rig {
namespace {

constexpr int kEnoughRepetitions = 5;
constexpr double kMeanFarAboveCost = 1.5;
constexpr double kKeepsUp = 0.95;
constexpr double kClockDominates = 100;  // ns
constexpr double kCoresMoved = 2;

bool contends_without_pause(const Point& point) {
  return point.origin != kReal && point.active_backends() > 1 &&
         std::ranges::any_of(point.groups, [](const Group& group) {
           return !group.is_idle() && !group.is_paced() && group.work == 0 &&
                  !group.measures_work();
         });
}

// "3 of 12 rows, most of all snapshot at crowd = 250", for the rows whose `excess` is above 1.
template <typename Excess>
std::string where(const Summary& summary, Excess excess) {
  int count = 0;
  int measured = 0;
  const Row* worst = nullptr;
  for (const Row& row : summary.rows) {
    measured += row.is_ok();
    if (!row.is_ok() || !(excess(row) > 1)) continue;
    ++count;
    if (worst == nullptr || excess(row) > excess(*worst)) worst = &row;
  }
  if (worst == nullptr) return "";
  const std::string name =
      worst->operation + " at " +
      describe(summary.scenario().points[worst->point], summary.scenario().axes);
  return count == 1 ? name : fmt::format("{} of {} rows, such as {}", count, measured, name);
}

void warn_of_rows(const Summary& summary, Strings& warnings) {
  const auto warn = [&](auto excess, const char* before, const char* after) {
    if (const std::string place = where(summary, excess); !place.empty())
      warnings.push_back(before + place + after);
  };
  warn(
      [](const Row& row) {
        return row.basis == Basis::kFastestSlice ? row.mean_ns / row.cost.value / kMeanFarAboveCost
                                                 : 0;
      },
      "The mean is over 1.5 times the fastest slice for ",
      ". That slice leaves out a noisy host, and work that changes as the run goes on. "
      "Quote the mean as well, or set measure.basis = \"throughput\".");
  warn(
      [](const Row& row) {
        // Where a count ends the run, the last arrival's time is a matter of chance.
        const double chance = 1 + 3 / std::sqrt(row.ops);
        return row.group.rate > 0 ? kKeepsUp * row.group.rate / row.rate.value / chance : 0;
      },
      "The achieved rate is below the offered one for ",
      ". Latency then grows with the length of the run. Lower the rate.");
  warn(
      [](const Row& row) {
        return row.ops_per_sample > 1 && !row.percentiles.empty() && !row.is_simulated
                   ? kClockDominates / row.service_ns
                   : 0;
      },
      "Operations are so short that their percentiles are mostly the reading of the clock for ",
      ". Quote the time per operation there.");
  warn(
      [](const Row& row) {
        return row.group.is_paced() && !row.is_simulated ? kMicrosecond / row.cost.value : 0;
      },
      "Paced operations are timed one by one, so their times include a reading of the clock, some "
      "30 ns. That matters for ",
      ". Leave out rate and think_time to time the operation alone.");
}

}  // namespace

Strings problems_of(const Summary& summary) {
  Strings problems;
  if (summary.is_partial()) {
    problems.push_back(fmt::format("This run is partial: it has {} of {} repetitions. {}",
                                   summary.repetitions_done, summary.repetitions_wanted,
                                   how_to_complete(summary)));
  }
  const Scenario& scenario = summary.scenario();
  std::map<std::string, std::vector<int>> unsupported;
  for (int point = 0; point < std::ssize(summary.outcomes); ++point) {
    const Outcome& outcome = summary.outcomes[point];
    if (outcome.status == kUnsupported) unsupported[outcome.cause].push_back(point);
    if (outcome.status != kFailed) continue;
    problems.push_back(fmt::format("Point failed, and is in no figure ({}): {}.",
                                   describe(scenario.points[point], scenario.axes), outcome.cause));
  }
  for (const auto& [cause, points] : unsupported)
    problems.push_back(fmt::format("{} unsupported. {}.", count_of(points.size(), "point"), cause));
  for (const Profile& profile : summary.run.profiles) {
    if (profile.problem.empty()) continue;
    problems.push_back(fmt::format("No profile ({}): {}.",
                                   describe(scenario.points[profile.point], scenario.axes),
                                   profile.problem));
  }
  return problems;
}

Strings warnings_of(const Summary& summary) {
  const Header& header = summary.run.header;
  Host host = host_kinds(summary.run).front().host;  // at its worst, of all kinds
  for (const HostKind& kind : host_kinds(summary.run)) {
    host.cores = std::min(host.cores, kind.host.cores);
    host.cpu_quota = std::max(host.cpu_quota, kind.host.cpu_quota);
  }
  std::int64_t busiest = 0;
  std::size_t fewest = kEnoughRepetitions;
  std::set<std::string> revisions;
  std::set<std::string> unsteady;  // what differed among one point's repetitions
  bool has_assertions = false;
  bool has_emulated_contention = false;
  for (std::size_t point = 0; point < summary.outcomes.size(); ++point) {
    const std::vector<const Repetition*>& repetitions = summary.outcomes[point].repetitions;
    if (repetitions.empty()) continue;
    if (header.scenario.points[point].origin != kSimulated)
      busiest = std::max(busiest, header.scenario.points[point].active_backends());
    fewest = std::min(fewest, repetitions.size());
    has_emulated_contention |= contends_without_pause(header.scenario.points[point]);
    for (const Repetition* repetition : repetitions) {
      revisions.insert(repetition->revision);
      for (const auto& fact : repetition->server) {
        const StringMap& first = repetitions.front()->server;
        if (first.contains(fact.first) && first.at(fact.first) != fact.second)
          unsteady.insert(fact.first);
      }
      has_assertions |= repetition->server.contains("debug_assertions") &&
                        repetition->server.at("debug_assertions") == "on";
    }
  }

  const bool uses_the_host = !is_all_simulated(summary);
  Strings warnings;
  for (const std::string& warning : header.scenario.warnings) warnings.push_back(warning + ".");
  if (has_emulated_contention) {
    warnings.emplace_back(
        std::string(uses_the_host ? "Emulated" : "Simulated") +
        " backends do nothing between two operations, so they contend far more than a "
        "server's do. Set work = \"measured\" in each active group, or check a ratio with engine = "
        "\"postgres\", before you quote it for a server.");
  }
  if (const Estimate distance = core_to_core(summary); distance.high > kCoresMoved * distance.low) {
    warnings.push_back(fmt::format(
        "The cores were between {} and {} apart, as when a hypervisor moves them, and contended "
        "work follows that. Raise measure.repeats, or use a host whose cores stay put.",
        format_time(distance.low), format_time(distance.high)));
  }
  if (!unsteady.empty()) {
    warnings.push_back("The server's " + list_in_words({unsteady.begin(), unsteady.end()}, "and") +
                       " changed between repetitions of one point. Run the scenario afresh.");
  }
  if (busiest > host.cores) {
    warnings.push_back(
        fmt::format("A point has more active backends ({}) than the host has cores ({}), so its "
                    "times include waiting for the "
                    "scheduler. That is how a busy server behaves on this host; it cannot show "
                    "what more cores would do.",
                    busiest, host.cores));
  }
  if (std::ranges::any_of(summary.rows, [&](const Row& row) {
        return row.is_prediction() && !row.is_simulated && !row.group.workload.is_uniform &&
               header.scenario.points[row.point].active_backends() > host.cores;
      })) {
    warnings.emplace_back(
        "Work is measured with one client, whose caches stay warm. Where clients outnumber the "
        "cores, predicted transactions a second have been several times a server's. Check "
        "with engine = \"postgres\" before you quote one.");
  }
  if (std::ranges::any_of(header.scenario.points, &Point::pins_two_to_one_cpu)) {
    warnings.emplace_back(
        "Active backends are pinned to the same CPU, so their times include waiting for each "
        "other. Give them more `cpus`.");
  }
  if (host.cpu_quota > 0 && uses_the_host) {
    warnings.push_back(
        fmt::format("A CPU quota of {} applies, and its pauses can land inside operations. Lift "
                    "it, or limit the run "
                    "with a CPU set instead.",
                    count_of(host.cpu_quota, "core")));
  }
  if (!header.build.optimised && uses_the_host)
    warnings.emplace_back(
        "This is a debug build of connrig, whose times mean nothing. Build it with plain `bazel "
        "build //:connrig`.");
  if (has_assertions)
    warnings.emplace_back(
        "A server is a debug build, with assertions. Configure it without --enable-cassert.");
  if (fewest < kEnoughRepetitions && (header.shard_count == 0 || header.is_merged)) {
    warnings.push_back(fmt::format(
        "With only {}, intervals are {}. Set measure.repeats to {} or more.",
        count_of(fewest, "repetition"), fewest == 1 ? "unknown" : "wide", kEnoughRepetitions));
  }
  if (revisions.size() > 1) {
    warnings.push_back("The repetitions come from different builds (" +
                       join({revisions.begin(), revisions.end()}, ", ") +
                       "). Run the scenario afresh if the measured code has changed.");
  }
  if (std::ranges::any_of(summary.run.profiles, &Profile::omits_kernel)) {
    warnings.emplace_back(
        "perf was not allowed to watch the kernel, so its samples and its counts, apart from "
        "task-clock, leave that out. Run `sysctl -w kernel.perf_event_paranoid=1` to include it.");
  }
  warn_of_hosts(summary, warnings);
  warn_of_rows(summary, warnings);
  return warnings;
}

Strings all_warnings_of(const Summary& summary) {
  Strings all = problems_of(summary);
  std::ranges::move(warnings_of(summary), std::back_inserter(all));
  return all;
}

}  // namespace rig
