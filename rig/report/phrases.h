#pragma once

// How reports name rows, and write figures.

#include <set>
#include <string>
#include <vector>

#include "rig/report/document.h"
#include "rig/results/summary.h"

namespace rig {

// "crowd" for groups.crowd.count, "release" for server.release; the full key where two would clash.
std::string short_name(const std::vector<Axis>& axes, int axis);

// A row's value on an axis, or its build's name; and the same in words: "release 13", "500 idle
// backends".
std::string value_name(const Summary& summary, int row, int axis);
std::string variant_name(const Summary& summary, int row, int axis);
// "commits", "transactions"
std::string plural_of(const Row& row);

// The rows of one group's operation that have one basis.
struct Topic {
  std::string name;       // "snapshot", or "drop (group gc)"
  std::vector<int> rows;  // in the order of a table
  std::set<int> members;  // the same
  std::vector<int> axes;  // that differ within the operation; variants first
  Basis basis;

  bool has(int row) const { return members.contains(row); }
  // Whether a rate says more than a time does: all its backends run flat out, and contend.
  bool leads_with_rate(const Summary& summary) const;
  // "snapshot, release 13": see Keys.
  std::string name_with_keys(const Summary& summary, int row, int without = -1) const;
};
std::vector<Topic> topics_of(const Summary& summary);

// A table's key columns for some of a topic's rows, leaving out one axis if it is not -1.
class Keys {
 public:
  Keys(const Summary& summary, const Topic& topic, int without = -1);
  Table table(std::string caption, const Strings& more_columns) const;
  Strings cells(int row, const Strings& more_cells) const;
  // "release 13, crowd 250"; empty if nothing differs.
  std::string label(int row) const;

 private:
  const Summary& summary_;
  std::vector<int> axes_;
};

// "emulated", "real", or "emulated and real".
std::string origin_of(const Summary& summary, const std::vector<int>& rows);
// What one step along a key is, at this point: "open transaction", "buffer".
std::string unit_of(const std::string& key, const Point& point);
Scale scale_of(const std::string& key, const Point& point);

// " (1.21-1.25)" in this unit, " (too wide)", or nothing.
std::string range(const Estimate& estimate, double unit, const char* between = "-");
// "1.23us (1.21-1.25)", "3.50M (3.31-3.70)", "2.45x (2.43-2.47)"
std::string time_cell(const Estimate& time);
std::string rate_cell(const Estimate& rate);
std::string ratio_cell(const Estimate& ratio);
// For after over before: "+12% (+8 to +15)", "up 13.9x (12.1-15.0)", "down 345x (330-360)"
std::string change_cell(const Estimate& ratio);
// For such a ratio's interval: "from 12% less to 27% more"
std::string span_in_percent(const Estimate& ratio, const char* less, const char* more);

}  // namespace rig
