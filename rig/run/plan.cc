#include "rig/run/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rig/base/cpus.h"
#include "rig/base/errors.h"
#include "rig/base/text.h"
#include "rig/base/units.h"

namespace rig {
namespace {

namespace fs = std::filesystem;

constexpr double kBytesPerRepetition = 8192;

double free_bytes(Path folder) {
  std::error_code error;
  for (folder = fs::absolute(folder); !fs::exists(folder, error) && folder.has_relative_path();)
    folder = folder.parent_path();
  return fs::space(folder, error).available;
}

void check_cpus(const Point& point, const std::vector<int>& allowed) {
  for (const Group& group : point.groups) {
    for (const int cpu : group.cpus) {
      if (std::ranges::count(allowed, cpu) != 0) continue;
      Strings names;
      for (const int each : allowed) names.push_back(std::to_string(each));
      throw Refusal(fmt::format("groups.{}.cpus: this process may not use CPU {}; choose from {}",
                                printable(group.name), cpu, join(names, " ")));
    }
  }
}

}  // namespace

bool fit_together(const std::vector<int>& points, const std::vector<PointPlan>& plans,
                  const std::vector<Limit>& limits) {
  const auto sum = [&](double Resources::*amount) {
    double total = 0;
    std::set<std::string> shared;
    for (const int point : points) {
      const Resources& resources = plans[point].resources;
      if (resources.shared_as.empty() || shared.insert(resources.shared_as).second)
        total += resources.*amount;
    }
    return total;
  };
  const std::string& scratch = plans[points.back()].resources.scratch_folder;
  if (!scratch.empty() && sum(&Resources::scratch) > free_bytes(scratch) / 2) return false;
  return std::ranges::all_of(limits, [&](const Limit& limit) {
    return limit.resource.is_per_process || sum(limit.resource.amount) <= limit.available / 2;
  });
}

bool fits_with_room(const Resources& resources, const std::vector<Limit>& limits) {
  return fit_together({0}, {{.resources = resources}}, limits) &&
         std::ranges::all_of(limits, [&](const Limit& limit) {
           return resources.*limit.resource.amount <= limit.available;
         });
}

void preflight(const Scenario& scenario, const std::vector<PointPlan>& plans,
               const std::vector<Limit>& limits, const Path& folder) {
  const auto check = [&](const Resource& quantity, const auto& limit_for) {
    const auto largest = std::ranges::max_element(
        plans, {}, [&](const PointPlan& p) { return p.resources.*quantity.amount; });
    const double needed = largest->resources.*quantity.amount;
    if (needed == 0) return;
    const Limit limit = limit_for(largest->resources);
    if (needed <= limit.available) return;
    const auto spell = quantity.is_bytes ? format_bytes : format_count;
    throw Refusal(fmt::format(
        "the largest point ({}) needs {} {}, and {} leaves {}; {}, or make the point smaller",
        describe(scenario.points[largest - plans.begin()], scenario.axes), spell(needed),
        quantity.noun, limit.source, spell(limit.available), limit.remedy));
  };
  for (const Limit& limit : limits) check(limit.resource, [&](const Resources&) { return limit; });
  check({&Resources::scratch, "on disk"}, [](const Resources& resources) {
    return Limit{{},
                 free_bytes(resources.scratch_folder),
                 resources.scratch_folder,
                 "free some, or set TMPDIR to a larger disk"};
  });

  const std::vector<int> allowed = allowed_cpus();
  double bytes = 0;
  for (const Point& point : scenario.points) {
    if (!point.traits.is_simulated) check_cpus(point, allowed);
    bytes += kBytesPerRepetition * (1 + point.measure.repeats);
  }
  if (const double free = free_bytes(folder); bytes > free) {
    throw Refusal(
        fmt::format("the results need about {}, and the disk of {} has {}; free some, or name "
                    "another with --out",
                    format_bytes(bytes), folder.string(), format_bytes(free)));
  }
}

}  // namespace rig
