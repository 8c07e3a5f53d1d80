#include "rig/run/plan.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <random>

#include "rig/base/errors.h"
#include "rig/base/text.h"

namespace rig {
namespace {

constexpr std::size_t kMaxPointsTogether = 16;

// The same for a point on each engine.
Strings apart_from_engine(const Point& point) {
  Strings all;
  for (const auto& [key, value] : point.settings) {
    if (key != "engine" && key != "measure.repeats" && !key.starts_with("machine."))
      all.insert(all.end(), {key, value.label()});
  }
  return all;
}

PointSet* set_with(Variants& variants, const std::function<bool(int)>& is_wanted) {
  const auto found = std::ranges::find_if(
      variants, [&](const PointSet& set) { return std::ranges::any_of(set.points, is_wanted); });
  return found == variants.end() ? nullptr : &*found;
}

// For measure.interleave = "both": the name of all that each point takes turns with. That is the
// whole sweep if it fits the host, or else its case if that does and no case is compared with
// another.
std::map<int, std::string> widest_sets(const Scenario& scenario,
                                       const std::vector<PointPlan>& plans,
                                       const std::vector<Limit>& limits) {
  std::map<std::string, std::vector<int>> sets;
  for (int index = 0; index < std::ssize(scenario.points); ++index) {
    const Point& point = scenario.points[index];
    if (point.measure.interleave != "both" || !point.can_take_turns() ||
        !point.measure.together.empty() || !plans[index].unsupported.empty())
      continue;
    sets["all"].push_back(index);
    if (scenario.baselines.empty()) sets["case " + point.case_name].push_back(index);
  }
  std::map<int, std::string> names;
  for (const auto& [name, points] : sets) {  // "all" comes first
    if (points.size() > kMaxPointsTogether || !fit_together(points, plans, limits)) continue;
    for (const int index : points) names.try_emplace(index, name);
  }
  return names;
}

}  // namespace

std::vector<Variants> form_point_sets(const Scenario& scenario, const std::vector<PointPlan>& plans,
                                      const std::vector<Limit>& limits) {
  const std::vector<Point>& points = scenario.points;
  std::vector<int> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(), [&](int index) {
    return !points[index].measures_work() && !points[index].follows_host();
  });
  const bool has_a_server = std::ranges::any_of(points, &EngineTraits::is_real, &Point::traits);

  const std::map<int, std::string> widest = widest_sets(scenario, plans, limits);
  std::map<Strings, Variants> by_place;
  for (const int index : order) {
    if (!plans[index].unsupported.empty() || points[index].is_host_independent()) continue;
    const Point& point = points[index];
    Strings place;
    for (std::size_t axis = 0; axis < scenario.axes.size(); ++axis) {
      if (scenario.axes[axis].is_numeric != (point.measure.interleave == "sizes"))
        place.push_back(point.coordinates[axis].label());
    }
    if (widest.contains(index)) place = {"", widest.at(index)};
    Variants& variants =
        by_place[point.measure.together.empty() ? place : Strings{point.measure.together}];
    const auto is_its_twin = [&](int other) {
      const EngineTraits& traits = points[other].traits;
      return !traits.is_simulated && (point.follows_host() || traits.runs_postgres) &&
             apart_from_engine(points[other]) == apart_from_engine(point);
    };
    if (PointSet* set = (has_a_server && point.measures_work()) || point.follows_host()
                            ? set_with(variants, is_its_twin)
                            : nullptr) {
      set->predictions.push_back(index);
      continue;
    }
    if (point.follows_host())
      throw Refusal(
          "machine.near: `measured` needs the same point on this host; sweep engine over both, or "
          "give a time");
    // Our own clients wait at a barrier, so those that are to be together can run one after
    // another.
    const bool takes_turns =
        point.can_take_turns() ||
        (!point.measure.together.empty() && point.traits.is_real() && !point.runs_pgbench());
    if (takes_turns && !variants.empty() && variants.back().takes_turns &&
        variants.back().points.size() < kMaxPointsTogether) {
      variants.back().points.push_back(index);
      if (fit_together(variants.back().points, plans, limits)) continue;
      variants.back().points.pop_back();
    }
    variants.push_back({{index}, takes_turns});
  }
  std::vector<Variants> all;
  all.reserve(by_place.size());
  for (auto& variants : by_place) all.push_back(std::move(variants.second));
  return all;
}

std::vector<PointSet> shuffled(std::vector<Variants> all, std::uint32_t seed, int round) {
  std::seed_seq seeds{seed, static_cast<std::uint32_t>(round)};
  std::mt19937 random(seeds);
  std::ranges::shuffle(all, random);
  std::vector<PointSet> order;
  for (Variants& variants : all) {
    std::ranges::shuffle(variants, random);
    for (PointSet& set : variants) {
      std::ranges::shuffle(set.points, random);
      order.push_back(std::move(set));
    }
  }
  return order;
}

}  // namespace rig
