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

// Very few repetitions can give an interval that says nothing.
bool is_too_wide(const Estimate& estimate) {
  return estimate.high - estimate.low > 100 * std::abs(estimate.value) && estimate.low >= 0;
}

std::string axis_name(const Summary& summary, int axis) {
  return axis == summary.build_axis ? "build" : short_name(summary.scenario().axes, axis);
}

std::vector<Topic> split_by_basis(const Summary& summary, const std::vector<Topic>& whole) {
  std::vector<Topic> topics;
  for (const Topic& topic : whole) {
    std::map<Basis, Topic> parts;
    for (const int row : topic.rows) {
      const Basis basis = summary.rows[row].basis;
      Topic& part =
          parts.try_emplace(basis, Topic{topic.name, {}, {}, topic.axes, basis}).first->second;
      part.rows.push_back(row);
      part.members.insert(row);
    }
    for (auto& part : parts) topics.push_back(std::move(part.second));
  }
  return topics;
}

}  // namespace

std::string short_name(const std::vector<Axis>& axes, int axis) {
  const std::string name = last_part(axes[axis].key);
  return std::ranges::count(axes, name, [](const Axis& other) { return last_part(other.key); }) > 1
             ? axes[axis].key
             : name;
}

std::string value_name(const Summary& summary, int row, int axis) {
  const std::string value = summary.point_of(row).coordinates[axis].label();
  return axis == summary.build_axis && !value.empty() ? summary.build_names.at(value) : value;
}

std::string variant_name(const Summary& summary, int row, int axis) {
  const std::string name = axis_name(summary, axis);
  const std::string value = value_name(summary, row, axis);
  const std::string& key = summary.scenario().axes[axis].key;
  if (key.ends_with(".count") && !value.empty()) {
    const Point& point = summary.point_of(row);
    const bool is_plain = std::ranges::count_if(summary.scenario().axes, [](const Axis& each) {
                            return each.key.ends_with(".count");
                          }) == 1;
    return count_of(point.coordinates[axis].number, unit_of(key, point)) +
           (is_plain ? "" : " in " + name);
  }
  const bool stands_alone = name == "case" || name == "engine" || name == "build" || value.empty();
  return stands_alone ? value : name + " " + value;
}

std::string plural_of(const Row& row) {
  const Facts irregular = {{"sql", "transactions"},
                           {"visibility", "visibility tests"},
                           {"connect", "connections"},
                           {"attach", "attaches"}};
  return irregular.contains(row.operation) ? irregular.at(row.operation) : row.operation + "s";
}

bool Topic::leads_with_rate(const Summary& summary) const {
  return std::ranges::all_of(rows, [&](int row) { return summary.rows[row].runs_flat_out(); });
}

std::string Topic::name_with_keys(const Summary& summary, int row, int without) const {
  const std::string label = Keys(summary, *this, without).label(row);
  return label.empty() ? name : name + ", " + label;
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
  return split_by_basis(summary, topics);
}

Keys::Keys(const Summary& summary, const Topic& topic, int without)
    : summary_(summary), axes_(topic.axes) {
  std::erase(axes_, without);
}

Table Keys::table(std::string caption, const Strings& more_columns) const {
  Table table{std::move(caption), {}, axes_.size()};
  for (const int axis : axes_) table.header.push_back(axis_name(summary_, axis));
  table.header.insert(table.header.end(), more_columns.begin(), more_columns.end());
  return table;
}

Strings Keys::cells(int row, const Strings& more_cells) const {
  Strings all;
  for (const int axis : axes_) all.push_back(value_name(summary_, row, axis));
  all.insert(all.end(), more_cells.begin(), more_cells.end());
  return all;
}

std::string Keys::label(int row) const {
  Strings parts;
  for (const int axis : axes_) {
    if (std::string name = variant_name(summary_, row, axis); !name.empty())
      parts.push_back(std::move(name));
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

std::string range(const Estimate& estimate, double unit, const char* between) {
  if (!estimate.has_interval()) return "";
  if (is_too_wide(estimate)) return " (too wide)";
  return fmt::format(" ({}{}{})", format_number(estimate.low / unit),
                     estimate.low < 0 ? " to " : between, format_number(estimate.high / unit));
}

std::string time_cell(const Estimate& time) {
  return format_time(time.value, "") + range(time, time_unit_for(time.value).nanoseconds);
}

std::string rate_cell(const Estimate& rate) {
  return format_rate(rate.value) + range(rate, rate_unit_for(rate.value));
}

std::string ratio_cell(const Estimate& ratio) {
  return std::isnan(ratio.value) ? "-" : format_number(ratio.value) + "x" + range(ratio, 1);
}

std::string change_cell(const Estimate& ratio) {
  if (std::isnan(ratio.value)) return "-";
  if (ratio.value > 2) return "up " + ratio_cell(ratio);
  if (ratio.value < 0.5) return "down " + ratio_cell(ratio.inverse());
  const auto percent = [](double factor) {
    const double change = 100 * (factor - 1);
    return fmt::format("{:+.{}f}", change, std::abs(change) < 9.95 ? 1 : 0);
  };
  const std::string interval =
      is_too_wide(ratio) ? range(ratio, 1)
                         : fmt::format(" ({} to {})", percent(ratio.low), percent(ratio.high));
  return percent(ratio.value) + "%" + (ratio.has_interval() ? interval : "");
}

std::string span_in_percent(const Estimate& ratio, const char* less, const char* more) {
  // Rounded outwards, so that it never claims more than the interval does.
  const auto end = [&](double factor, double (*outwards)(double)) {
    const double percent = std::max(outwards(100 * (factor - 1)), -100.0);
    return percent > 1000 ? fmt::format("over 1000% {}", more)
                          : fmt::format("{:.0f}% {}", std::abs(percent), percent < 0 ? less : more);
  };
  return "from " + end(ratio.low, std::floor) + " to " + end(ratio.high, std::ceil);
}

}  // namespace rig
