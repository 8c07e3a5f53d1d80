#include "rig/sweep/order.h"

#include <algorithm>
#include <map>
#include <random>

#include "rig/base/text.h"
#include "rig/sweep/noise/turns.h"

namespace rig {
namespace {

constexpr std::size_t kMaxPointsTogether = 8;

}  // namespace

std::vector<Variants> form_point_sets(const Scenario& scenario, const std::vector<PointPlan>& plans,
                                      const std::vector<Limit>& limits) {
  std::map<Strings, Variants> by_place;
  for (int index = 0; index < std::ssize(scenario.points); ++index) {
    if (!plans[index].unsupported.empty()) continue;
    const Point& point = scenario.points[index];
    Strings place;
    for (std::size_t axis = 0; axis < scenario.axes.size(); ++axis) {
      if (scenario.axes[axis].is_numeric) place.push_back(point.coordinates[axis].text);
    }
    Variants& variants = by_place[place];
    const bool takes_turns = can_take_turns(point);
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
