#include "rig/sweep/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <random>

#include "rig/base/cpus.h"
#include "rig/base/errors.h"
#include "rig/base/text.h"
#include "rig/base/units.h"
#include "rig/workloads/workloads.h"

namespace rig {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLargestCohort = 8;
constexpr double kBytesPerRepetition = 8192;

struct Quantity {
  double Demand::*amount;
  const char* noun;
  bool is_bytes;
};

Quantity quantity_of(Resource resource) {
  switch (resource) {
    case Resource::kProcesses:
      return {&Demand::processes, "processes", false};
    case Resource::kDescriptors:
      return {&Demand::descriptors, "descriptors", false};
    case Resource::kMemory:
      return {&Demand::memory, "of memory", true};
    case Resource::kAddressSpace:
      return {&Demand::address_space, "of address space", true};
    case Resource::kPromised:
      return {&Demand::promised, "in one mapping", true};
    default:
      return {&Demand::huge_pages, "in huge pages", true};
  }
}

double free_bytes(Path folder) {
  std::error_code error;
  for (folder = fs::absolute(folder); !fs::exists(folder, error) && folder.has_relative_path();)
    folder = folder.parent_path();
  return fs::space(folder, error).available;
}

void check_cpus(const Point& point, const std::vector<int>& allowed) {
  for (const Group& group : point.groups()) {
    for (const int cpu : group.cpus()) {
      if (std::ranges::count(allowed, cpu) != 0) continue;
      Strings names;
      for (const int each : allowed) names.push_back(std::to_string(each));
      throw Refusal(fmt::format("groups.{}.cpus: this process may not use CPU {}; choose from {}",
                                printable(group.name), cpu, join(names, " ")));
    }
  }
}

// While one trial pauses, nothing of it may go on running, and nothing may depend on the clock.
bool can_take_turns(const Point& point) {
  if (!has_one_closed_loop(point)) return false;
  return std::ranges::none_of(point.groups(), [&](const Group& group) {
    return workload_of(group).sends_messages && point.backends() > 1;
  });
}

bool fit_together(const std::vector<int>& points, const std::vector<Prospect>& prospects,
                  const std::vector<Limit>& limits) {
  const auto sum = [&](double Demand::*amount) {
    double total = 0;
    for (const int point : points) total += prospects[point].demand.*amount;
    return total;
  };
  const std::string& scratch = prospects[points.back()].demand.scratch_folder;
  if (!scratch.empty() && sum(&Demand::scratch) > free_bytes(scratch) / 2) return false;
  return points.size() <= kLargestCohort && std::ranges::all_of(limits, [&](const Limit& limit) {
           const bool is_per_process =
               limit.resource == Resource::kAddressSpace || limit.resource == Resource::kPromised;
           return is_per_process || sum(quantity_of(limit.resource).amount) <= limit.available / 2;
         });
}

}  // namespace

bool has_one_closed_loop(const Point& point) {
  return point.active_backends() == 1 && !point.is_busy && !point.settings.contains("server.dsn") &&
         std::ranges::none_of(point.groups(), &Group::is_paced);
}

void preflight(const Scenario& scenario, const std::vector<Prospect>& prospects,
               const std::vector<Limit>& limits, const Path& folder) {
  const auto check = [&](const Quantity& quantity, const auto& limit_for) {
    const auto largest = std::ranges::max_element(
        prospects, {}, [&](const Prospect& p) { return p.demand.*quantity.amount; });
    const double needed = largest->demand.*quantity.amount;
    if (needed == 0) return;
    const Limit limit = limit_for(largest->demand);
    if (needed <= limit.available) return;
    const auto spell = quantity.is_bytes ? format_bytes : format_count;
    throw Refusal(fmt::format(
        "the largest point ({}) needs {} {}, and {} leaves {}; {}, or make the point smaller",
        describe(scenario.points[largest - prospects.begin()], scenario.axes), spell(needed),
        quantity.noun, limit.source, spell(limit.available), limit.remedy));
  };
  for (const Limit& limit : limits)
    check(quantity_of(limit.resource), [&](const Demand&) { return limit; });
  check({&Demand::scratch, "on disk", true}, [](const Demand& demand) {
    return Limit{{},
                 free_bytes(demand.scratch_folder),
                 demand.scratch_folder,
                 "free some, or set TMPDIR to a larger disk"};
  });

  const std::vector<int> allowed = allowed_cpus();
  double bytes = 0;
  for (const Point& point : scenario.points) {
    check_cpus(point, allowed);
    bytes += kBytesPerRepetition * (1 + point.settings.number("measure.repeats"));
  }
  if (const double free = free_bytes(folder); bytes > free) {
    throw Refusal(
        fmt::format("the results need about {}, and the disk of {} has {}; free some, or name "
                    "another with --out",
                    format_bytes(bytes), folder.string(), format_bytes(free)));
  }
}

std::vector<std::vector<Cohort>> form_cohorts(const Scenario& scenario,
                                              const std::vector<Prospect>& prospects,
                                              const std::vector<Limit>& limits) {
  std::map<Strings, std::vector<Cohort>> families;
  for (int index = 0; index < std::ssize(scenario.points); ++index) {
    if (!prospects[index].unsupported.empty()) continue;
    const Point& point = scenario.points[index];
    Strings place;
    for (std::size_t axis = 0; axis < scenario.axes.size(); ++axis) {
      if (scenario.axes[axis].is_numeric) place.push_back(point.coordinates[axis].text);
    }
    std::vector<Cohort>& family = families[place];
    const bool takes_turns = can_take_turns(point);
    if (takes_turns && !family.empty() && family.back().takes_turns) {
      family.back().points.push_back(index);
      if (fit_together(family.back().points, prospects, limits)) continue;
      family.back().points.pop_back();
    }
    family.push_back({{index}, takes_turns});
  }
  std::vector<std::vector<Cohort>> all;
  all.reserve(families.size());
  for (auto& family : families) all.push_back(std::move(family.second));
  return all;
}

std::vector<Cohort> shuffled(std::vector<std::vector<Cohort>> families, std::uint32_t seed,
                             int round) {
  std::seed_seq seeds{seed, static_cast<std::uint32_t>(round)};
  std::mt19937 random(seeds);
  std::ranges::shuffle(families, random);
  std::vector<Cohort> order;
  for (std::vector<Cohort>& family : families) {
    std::ranges::shuffle(family, random);
    for (Cohort& cohort : family) {
      std::ranges::shuffle(cohort.points, random);
      order.push_back(std::move(cohort));
    }
  }
  return order;
}

}  // namespace rig
