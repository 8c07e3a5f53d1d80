#include "rig/report/phrases.h"

#include <fmt/core.h>

#include <algorithm>

#include "rig/base/units.h"

namespace rig {
namespace {

std::string last_part(const std::string& key) {
  const Strings parts = split(key, '.');
  return parts.size() == 3 && parts[0] == "groups" && parts[2] == "count" ? parts[1] : parts.back();
}

// A bound of a ratio or a time from very few repetitions can be absurd.
std::string bound(double value, double middle) {
  if (std::abs(value) > 1e4 * std::max(std::abs(middle), 1.0)) return value < 0 ? "-inf" : "inf";
  return std::abs(value) < 1e-3 * std::abs(middle) ? "0" : format_number(value);
}

std::string range(const Estimate& estimate, double unit, const char* between) {
  if (!estimate.has_interval()) return "";
  const Estimate scaled = estimate.times(1 / unit);
  return fmt::format(" ({}{}{})", bound(scaled.low, scaled.value),
                     scaled.low < 0 ? " to " : between, bound(scaled.high, scaled.value));
}

double two_digits(double value) {
  const double step = std::pow(10, std::floor(std::log10(value)) - 1);
  return std::round(value / step) * step;
}

std::string doubling(const FittedLine& line, const Scale& scale, const std::string& key,
                     double first, double last) {
  const double at = line.intercept.value / line.slope.value + 2 * first;
  if (line.slope.value <= 0 || !(at > first)) return "";
  std::string place =
      scale.format(scale.unit == Scale::kCount && at >= 1 ? std::round(two_digits(at)) : at);
  if (key.ends_with(".count")) place += place == "1" ? " backend" : " backends";
  const std::string from = first > 0 ? "from " + scale.format(first) + " to" : "at";
  return at <= last ? fmt::format("; doubles {} about {}", from, place)
                    : fmt::format("; would double {} about {} (extrapolated)", from, place);
}

}  // namespace

std::string short_name(const std::vector<Axis>& axes, int axis) {
  const std::string name = last_part(axes[axis].key);
  return std::ranges::count(axes, name, [](const Axis& other) { return last_part(other.key); }) > 1
             ? axes[axis].key
             : name;
}

std::vector<Topic> topics_of(const Summary& summary) {
  std::vector<Topic> topics;
  std::map<Strings, std::size_t> places;
  for (int index = 0; index < std::ssize(summary.rows); ++index) {
    const Row& row = summary.rows[index];
    if (!row.is_ok()) continue;
    const auto [place, is_new] =
        places.try_emplace({row.group.name, row.workload, row.operation}, topics.size());
    if (is_new)
      topics.push_back(
          {row.workload == row.operation ? row.operation : row.workload + " " + row.operation});
    topics[place->second].rows.push_back(index);
    topics[place->second].members.insert(index);
  }
  const std::vector<Topic> unnamed = topics;
  const std::vector<Axis>& axes = summary.scenario().axes;
  for (Topic& topic : topics) {
    if (std::ranges::count(unnamed, topic.name, &Topic::name) > 1)
      topic.name += " (group " + summary.rows[topic.rows.front()].group.name + ")";
    for (int axis = 0; axis < std::ssize(axes); ++axis) {
      const auto label = [&](int row) { return summary.point_of(row).coordinates[axis].label(); };
      if (std::ranges::count(topic.rows, label(topic.rows.front()), label) < std::ssize(topic.rows))
        topic.axes.push_back(axis);
    }
    std::stable_partition(topic.axes.begin(), topic.axes.end(),
                          [&](int axis) { return !axes[axis].is_numeric; });
    // As the key columns read: each axis in sweep order, within those before it.
    for (auto axis = topic.axes.rbegin(); axis != topic.axes.rend(); ++axis) {
      std::map<std::string, std::size_t> ranks;
      const auto label = [&](int row) { return summary.point_of(row).coordinates[*axis].label(); };
      for (const int row : topic.members) ranks.try_emplace(label(row), ranks.size());
      std::ranges::stable_sort(topic.rows, {}, [&](int row) { return ranks[label(row)]; });
    }
  }
  return topics;
}

Keys::Keys(const Summary& summary, const Topic& topic, int without)
    : summary_(summary), axes_(topic.axes) {
  std::erase(axes_, without);
}

Table Keys::table(std::string caption, const Strings& more_columns) const {
  Table table{std::move(caption), {}, axes_.size()};
  for (const int axis : axes_) table.header.push_back(short_name(summary_.scenario().axes, axis));
  table.header.insert(table.header.end(), more_columns.begin(), more_columns.end());
  return table;
}

Strings Keys::cells(int row, const Strings& more_cells) const {
  Strings all;
  for (const int axis : axes_) all.push_back(summary_.point_of(row).coordinates[axis].label());
  all.insert(all.end(), more_cells.begin(), more_cells.end());
  return all;
}

std::string Keys::label(int row) const {
  Strings parts;
  for (const int axis : axes_) {
    const std::string value = summary_.point_of(row).coordinates[axis].label();
    const std::string name = short_name(summary_.scenario().axes, axis);
    if (!value.empty())
      parts.push_back(name == "case" || name == "engine" ? value
                                                         : fmt::format("{} {}", name, value));
  }
  return join(parts, ", ");
}

std::string origin_of(const Summary& summary, const std::vector<int>& rows) {
  const auto real = std::ranges::count(
      rows, "postgres", [&](int row) { return summary.point_of(row).settings.text("engine"); });
  return real == 0 ? "emulated" : real == std::ssize(rows) ? "real" : "emulated and real";
}

std::string unit_of(const std::string& key, const Point& point) {
  if (key.starts_with("groups.") && key.ends_with(".count")) {
    const Settings group = point.settings.under(key.substr(0, key.rfind('.') + 1));
    if (!group.contains("holds")) return "active backend";
    const std::string& holds = group.text("holds");
    return holds == "xid"        ? "open transaction"
           : holds == "snapshot" ? "open snapshot"
                                 : "idle backend";
  }
  const std::string name = split(key, '.').back();
  if (name == "shared_buffers") return "buffer";
  if (name == "max_connections") return "connection slot";
  if (name == "fill") return "full pool";
  if (name == "rate") return "offered operation a second";
  if (name == "think_time" || name == "duration") return "ns of " + name;
  if (key.starts_with("server.scans.")) return "catalog scan";
  return name.ends_with('s') ? name.substr(0, name.size() - 1) : name;
}

Scale scale_of(const std::string& key, const Point& point) {
  if (key == "server.shared_buffers") return {"shared_buffers", Scale::kPages};
  if (key == "server.fill") return {"fill", Scale::kShare};
  if (key.ends_with(".think_time") || key == "measure.duration") return {key, Scale::kTime};
  return {key.ends_with(".count") ? unit_of(key, point) + "s" : key};
}

std::string time_cell(const Estimate& time) {
  return format_time(time.value, "") + range(time, time_unit_for(time.value).nanoseconds, "-");
}

std::string ratio_cell(const Estimate& ratio) {
  return std::isnan(ratio.value) ? "-" : format_number(ratio.value) + "x" + range(ratio, 1, "-");
}

std::string in_words(const Summary& summary, const Fit& fit) {
  const FittedLine& line = fit.line;
  const std::vector<int>& rows = fit.series.rows;
  const std::string& key = summary.scenario().axes[fit.series.axis].key;
  const Point& last = summary.point_of(rows.back());
  const Scale scale = scale_of(key, last);
  const auto x = [&](int row) { return summary.point_of(row).coordinates[fit.series.axis].number; };
  const auto cost_at = [&](int row) {
    return format_time(summary.rows[row].cost.value) + " at " + scale.format(x(row));
  };
  const std::string ends = fmt::format("{}, {}", cost_at(rows.front()), cost_at(rows.back()));
  if (line.shape == FittedLine::kNotLinear) {
    const int from = rows.end()[-2];
    const double step = (summary.rows[rows.back()].cost.value - summary.rows[from].cost.value) /
                        (x(rows.back()) - x(from));
    return fmt::format("not linear in {}: {}; from {} on, {} per {}", scale.label, ends,
                       scale.format(x(from)), format_time(step), unit_of(key, last));
  }
  if (line.slopes.empty()) return "no round has every point yet: " + ends;

  const std::string slope = fmt::format(
      "{}{} per {}{}", line.slope.value > 0 ? "+" : "", format_time(line.slope.value),
      unit_of(key, last), range(line.slope, time_unit_for(line.slope.value).nanoseconds, " to "));
  if (line.shape == FittedLine::kFlat) {
    return fmt::format("flat: {}; within {} per {}", ends,
                       format_time(std::max(-line.slope.low, line.slope.high)), unit_of(key, last));
  }
  if (!line.slope.has_interval()) return slope + ", from one repetition, so with no interval";
  if (line.shape == FittedLine::kUnclear) return "too noisy to tell from flat: " + slope;
  return slope + doubling(line, scale, key, x(rows.front()), x(rows.back())) +
         (rows.size() == 2 ? "; from two points only" : "");
}

}  // namespace rig
