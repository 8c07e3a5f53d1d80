#include "rig/results/summary.h"

#include <algorithm>

#include "rig/base/text.h"
#include "rig/results/rows.h"

namespace rig {
namespace {

std::vector<Fit> fits_along(const Summary& summary, int axis) {
  std::vector<Fit> fits;
  const auto x_of = [&](int row) { return summary.point_of(row).coordinates[axis].number; };
  for (Series& series : summary.series_along(axis)) {
    if (series.rows.size() < 2) continue;
    std::ranges::stable_sort(series.rows, {}, x_of);
    std::vector<Observation> observations;
    for (const int row : series.rows)
      observations.push_back({x_of(row), summary.rows[row].fastest});
    fits.push_back({series, fit_line(observations)});
  }
  return fits;
}

// Each variant against the first. All the intervals of a run hold together, so that among many
// ratios none is a winner by chance.
std::vector<Ratio> find_ratios(const Summary& summary) {
  std::vector<Ratio> ratios;
  for (int axis = 0; axis < std::ssize(summary.scenario().axes); ++axis) {
    if (summary.scenario().axes[axis].is_numeric) continue;
    for (const Series& series : summary.series_along(axis)) {
      for (std::size_t i = 1; i < series.rows.size(); ++i)
        ratios.push_back({axis, series.rows.front(), series.rows[i]});
    }
  }
  for (Ratio& each : ratios) {
    each.ratio = paired_ratio(summary.rows[each.baseline].fastest, summary.rows[each.row].fastest,
                              kRisk / ratios.size());
    each.verdict = verdict_on(each.ratio);
  }
  return ratios;
}

double number_in(const Settings& settings, const std::string& key, double otherwise) {
  return settings.contains(key) ? settings.number(key) : otherwise;
}

// Published figures are totals, so means are compared, not fastest slices.
Contrasted contrast_rows(const Summary& summary, int index, int from, int to) {
  const Published& published = summary.scenario().published;
  const Contrast& contrast = published.contrasts[index];
  const ByRound& before = summary.rows[from].means;
  const ByRound& after = summary.rows[to].means;
  const bool is_gain = contrast.kind == "gain";
  const bool is_added = contrast.kind == "added";
  Contrasted result{index, from, to,
                    is_gain    ? paired_ratio(after, before)
                    : is_added ? paired_difference(before, after)
                               : paired_difference(after, before)};
  result.our_divisor = number_in(summary.point_of(to).settings, contrast.per, NAN);
  const Figure* first = summary.figure_for(from);
  const Figure* second = summary.figure_for(to);
  if (first == nullptr || second == nullptr || first == second) return result;
  const double a = first->values.at("mean");
  const double b = second->values.at("mean");
  result.published = is_gain ? a / b : is_added ? b - a : a - b;
  result.published_divisor =
      number_in(second->where, contrast.per, number_in(published.setup, contrast.per, NAN));
  return result;
}

std::vector<Contrasted> find_contrasts(const Summary& summary) {
  std::vector<Contrasted> found;
  const std::vector<Axis>& axes = summary.scenario().axes;
  const std::vector<Contrast>& contrasts = summary.scenario().published.contrasts;
  for (int index = 0; index < std::ssize(contrasts); ++index) {
    const int axis = std::ranges::find(axes, contrasts[index].key, &Axis::key) - axes.begin();
    if (axis == std::ssize(axes)) continue;
    const auto value_of = [&](int row) { return summary.point_of(row).coordinates[axis].text; };
    for (const Series& series : summary.series_along(axis)) {
      const auto from = std::ranges::find(series.rows, contrasts[index].from, value_of);
      const auto to = std::ranges::find(series.rows, contrasts[index].to, value_of);
      if (from != series.rows.end() && to != series.rows.end())
        found.push_back(contrast_rows(summary, index, *from, *to));
    }
  }
  return found;
}

}  // namespace

Summary::Summary(const Run& saved) : run(saved) {
  tabulate(*this);
  for (int axis = 0; axis < std::ssize(scenario().axes); ++axis) {
    if (!scenario().axes[axis].is_numeric) continue;
    for (Fit& fit : fits_along(*this, axis)) fits.push_back(std::move(fit));
  }
  ratios = find_ratios(*this);
  contrasts = find_contrasts(*this);
}

std::vector<Series> Summary::series_along(int axis) const {
  std::vector<Series> all;
  std::map<Strings, std::size_t> places;
  for (int index = 0; index < std::ssize(rows); ++index) {
    const Row& row = rows[index];
    const std::vector<Value>& coordinates = point_of(index).coordinates;
    if (!row.is_ok() || coordinates[axis].text.empty()) continue;
    Strings others = {row.group.name, row.workload, row.operation};
    for (int other = 0; other < std::ssize(coordinates); ++other) {
      if (other != axis) others.push_back(coordinates[other].label());
    }
    const auto [place, is_new] = places.try_emplace(others, all.size());
    if (is_new) all.push_back({axis});
    all[place->second].rows.push_back(index);
  }
  return all;
}

const Figure* Summary::figure_for(int row) const {
  const Settings& settings = point_of(row).settings;
  const auto holds = [&](const auto& wanted) {
    return settings.contains(wanted.first) && settings.text(wanted.first) == wanted.second.text;
  };
  for (const Figure& figure : scenario().published.figures) {
    if (figure.operation == rows[row].operation && std::ranges::all_of(figure.where, holds))
      return &figure;
  }
  return nullptr;
}

bool Summary::has_failures() const {
  return std::ranges::count(outcomes, kFailed, &Outcome::status) != 0 ||
         !std::ranges::all_of(run.profiles, &std::string::empty, &Profile::problem);
}

}  // namespace rig
