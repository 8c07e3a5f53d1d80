// Fits, ratios, and the charts of cost along each numeric axis.

#include <fmt/core.h>

#include <algorithm>

#include "rig/base/units.h"
#include "rig/report/phrases.h"
#include "rig/report/sections.h"

namespace rig {
namespace {

constexpr double kWideRange = 50;  // from here on a scale is logarithmic

Strings sentences(const Summary& summary, const Topic& topic) {
  Strings all;
  for (const Fit& fit : summary.fits) {
    if (!topic.has(fit.series.rows.front())) continue;
    const std::string label = Keys(summary, topic, fit.series.axis).label(fit.series.rows.front());
    all.push_back(fmt::format("{}{}{}: {}.", topic.name, label.empty() ? "" : ", ", label,
                              in_words(summary, fit)));
  }
  if (!all.empty()) return all;
  // With no line to describe, the ratios are the findings.
  for (const Ratio& ratio : summary.ratios) {
    if (!topic.has(ratio.row)) continue;
    const auto value = [&](int row) {
      return summary.point_of(row).coordinates[ratio.axis].label();
    };
    const std::string label = Keys(summary, topic, ratio.axis).label(ratio.row);
    all.push_back(fmt::format(
        "{}{}{}: {} {} takes {} the time of {}: {}.", topic.name, label.empty() ? "" : ", ", label,
        short_name(summary.scenario().axes, ratio.axis), value(ratio.row), ratio_cell(ratio.ratio),
        value(ratio.baseline), name_of(ratio.verdict)));
  }
  if (topic.rows.size() == 1) {
    all.push_back(topic.name + ": " + time_cell(summary.rows[topic.rows.front()].cost) +
                  " per operation.");
  }
  return all;
}

// A point with nothing to time still shows that its crowd fits, and what it used.
std::string idle_sentence(const Summary& summary, std::size_t index) {
  const Point& point = summary.scenario().points[index];
  const std::vector<const Repetition*>& repetitions = summary.outcomes[index].repetitions;
  if (repetitions.empty() || point.active_backends() > 0) return "";
  const Amounts& usage = repetitions.front()->usage;
  return fmt::format(
      "{}: {} and no active group, so nothing is timed{}.",
      describe(point, summary.scenario().axes), count_of(point.backends(), "idle backend"),
      usage.contains("idle_cpu_ns")
          ? "; together they used " + format_time(usage.at("idle_cpu_ns")) + " of CPU"
          : "");
}

void choose_scales(Chart& chart) {
  const auto spread = [&](auto value_of) {
    double least = INFINITY;
    double most = 0;
    for (const Curve& curve : chart.curves) {
      for (const Curve::Dot& dot : curve.dots) {
        least = std::min(least, value_of(dot));
        most = std::max(most, value_of(dot));
      }
    }
    return least > 0 ? most / least : 0;
  };
  chart.x.is_logarithmic = spread([](const Curve::Dot& dot) { return dot.x; }) >= kWideRange;
  chart.y.is_logarithmic = chart.x.is_logarithmic &&
                           spread([](const Curve::Dot& dot) { return dot.y.value; }) >= kWideRange;
}

void add_charts(const Summary& summary, const Topic& topic, int axis, Document& document) {
  const Keys keys(summary, topic, axis);
  // Where a file has contrasts, its figures are not fit to stand beside ours as they are.
  const bool shows_figures = summary.scenario().published.contrasts.empty();
  std::vector<Chart> charts;
  for (const Fit& fit : summary.fits) {
    if (fit.series.axis != axis || !topic.has(fit.series.rows.front())) continue;
    const std::string label = keys.label(fit.series.rows.front());
    Curve ours{label.empty() ? origin_of(summary, fit.series.rows) : label};
    Curve published{label.empty() ? "published" : "published, " + label, {}, true};
    for (const int row : fit.series.rows) {
      const double x = summary.point_of(row).coordinates[axis].number;
      ours.dots.push_back({x, summary.rows[row].cost});
      const Figure* figure = shows_figures ? summary.figure_for(row) : nullptr;
      if (figure != nullptr) published.dots.push_back({x, {figure->values.at("mean")}});
    }
    if (charts.empty() ||
        charts.back().curves.size() + 1 + !published.dots.empty() > Chart::kMostCurves) {
      charts.push_back(
          {fmt::format("{}: time per operation, {}", topic.name, origin_of(summary, topic.rows)),
           scale_of(summary.scenario().axes[axis].key, summary.point_of(fit.series.rows.back())),
           {"", Scale::kTime}});
    }
    charts.back().curves.push_back(ours);
    if (!published.dots.empty()) charts.back().curves.push_back(published);
  }
  for (Chart& chart : charts) {
    choose_scales(chart);
    document.add(std::move(chart));
  }
}

void add_ratios(const Summary& summary, const Topic& topic, int axis, Document& document) {
  const Keys keys(summary, topic, axis);
  const auto value = [&](int row) { return summary.point_of(row).coordinates[axis].label(); };
  std::map<int, const Ratio*> of_row;
  for (const Ratio& ratio : summary.ratios) {
    if (ratio.axis == axis) of_row[ratio.row] = &ratio;
  }
  const std::string name = short_name(summary.scenario().axes, axis);
  std::map<std::string, Table> against;  // the first variant may be missing from some series
  for (const int row : topic.rows) {
    if (!of_row.contains(row)) continue;
    const Ratio& ratio = *of_row[row];
    const std::string baseline = value(ratio.baseline);
    const auto [place, is_new] = against.try_emplace(baseline);
    Table& table = place->second;
    if (is_new) {
      table = keys.table(
          fmt::format("{}: time as a multiple of that with {} {}", topic.name, name, baseline),
          {name, "ratio (interval)", "verdict"});
      ++table.key_columns;
    }
    table.rows.push_back(
        keys.cells(row, {value(row), ratio_cell(ratio.ratio), name_of(ratio.verdict)}));
  }
  for (auto& each : against) document.add(std::move(each.second));
}

}  // namespace

void add_ratio_tables(const Summary& summary, Document& document) {
  if (summary.ratios.empty() || summary.fits.empty()) return;  // or they were the findings
  document.add(Heading{"Variants"});
  for (const Topic& topic : topics_of(summary)) {
    for (const int axis : topic.axes) add_ratios(summary, topic, axis, document);
  }
}

void add_findings(const Summary& summary, Document& document) {
  const std::vector<Topic> topics = topics_of(summary);
  Bullets findings;
  for (const Topic& topic : topics) {
    for (std::string& sentence : sentences(summary, topic))
      findings.items.push_back(std::move(sentence));
  }
  for (std::size_t point = 0; point < summary.outcomes.size(); ++point) {
    if (std::string sentence = idle_sentence(summary, point); !sentence.empty())
      findings.items.push_back(std::move(sentence));
  }
  if (findings.items.empty()) return;
  document.add(Heading{"Findings"});
  document.add(std::move(findings));
  for (const Topic& topic : topics) {
    for (const int axis : topic.axes) add_charts(summary, topic, axis, document);
  }
}

}  // namespace rig
