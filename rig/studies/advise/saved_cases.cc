#include "rig/studies/advise/saved_cases.h"

#include <algorithm>

namespace rig {

static Estimate without_a_gain(const Estimate& added) {
  return added.value < 0 ? added - exactly(added.value) : added;
}

int SavedCases::point(const std::string& part) const {
  if (!has(part)) return -1;
  const std::vector<Point>& points = summary_.scenario().points;
  const auto found = std::ranges::find(points, setup_.cases.at(part), &Point::case_name);
  return found == points.end() ? -1 : found - points.begin();
}

const Row& SavedCases::row(const std::string& part, const std::string& group) const {
  static const Row kNone{};
  const int wanted = point(part);
  const auto found = std::ranges::find_if(summary_.rows, [&](const Row& each) {
    return each.point == wanted && each.group.name == group;
  });
  return found == summary_.rows.end() ? kNone : *found;
}

double SavedCases::number(const std::string& part, const std::string& key) const {
  return point(part) < 0 ? NAN : summary_.scenario().points[point(part)].settings.number(key);
}

std::vector<double> SavedCases::usage(const std::string& part, const std::string& name) const {
  std::vector<double> samples;
  if (point(part) < 0) return samples;
  for (const Repetition* repetition : summary_.outcomes[point(part)].repetitions) {
    const NumberMap& usage = repetition->usage.values;
    if (usage.contains(name)) samples.push_back(usage.at(name));
  }
  return samples;
}

Estimate SavedCases::time(const std::string& part, const std::string& group) const {
  return estimate_positive(values_of(row(part, group).by_throughput));
}

Estimate SavedCases::time_added(const std::string& before, const std::string& after) const {
  return without_a_gain(
      estimate(values_of(differences(row(before).by_throughput, row(after).by_throughput))));
}

Estimate SavedCases::share_added(const std::string& before, const std::string& after) const {
  const ByRound& first = row(before).by_throughput;
  std::vector<double> ratios;
  for (const auto& [round, time] : row(after).by_throughput) {
    if (first.contains(round)) ratios.push_back(time / first.at(round));
  }
  return without_a_gain(estimate_positive(ratios) - exactly(1));
}

Estimate operator+(const Estimate& a, const Estimate& b) {
  const double sum = a.value + b.value;
  return {sum, sum - std::hypot(a.value - a.low, b.value - b.low),
          sum + std::hypot(a.high - a.value, b.high - b.value)};
}

Estimate operator-(const Estimate& a, const Estimate& b) { return a + b.negated(); }

Estimate scaled(const Estimate& figure, const Estimate& factor) {
  const double least = std::fmin(std::fmin(factor.low, factor.value), 1);
  const double most = std::fmax(std::fmax(factor.high, factor.value), 1);
  return {figure.value * factor.value, figure.low * (figure.low < 0 ? most : least),
          figure.high * (figure.high < 0 ? least : most)};
}

Estimate at_least_zero(const Estimate& figure) {
  return each_of(figure, [](double number) { return number < 0 ? 0 : number; });
}

}  // namespace rig
