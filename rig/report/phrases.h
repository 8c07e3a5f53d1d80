#pragma once

// How reports name rows, and put figures into words.

#include <set>
#include <string>
#include <vector>

#include "rig/report/document.h"
#include "rig/results/summary.h"

namespace rig {

// "crowd" for groups.crowd.count, "release" for server.release; the full key where two would clash.
std::string short_name(const std::vector<Axis>& axes, int axis);

// The rows of one group's operation.
struct Topic {
  std::string name;       // "snapshot", or "drop (group gc)"
  std::vector<int> rows;  // in the order of a table
  std::set<int> members;  // the same
  std::vector<int> axes;  // that differ among them; variants first

  bool has(int row) const { return members.contains(row); }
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

// "1.23us (1.21-1.25)", "0.45x (0.43-0.47)"
std::string time_cell(const Estimate& time);
std::string ratio_cell(const Estimate& ratio);
// "+2.30 ns per open transaction (2.10 to 2.50); doubles at about 40 backends"
std::string in_words(const Summary& summary, const Fit& fit);

}  // namespace rig
