#pragma once

// Reports for programs: CSV and JSON.

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "rig/base/text.h"

namespace rig {

// NaN is an empty cell, or null.
using Cell = std::variant<double, std::string>;

struct Sheet {
  Strings columns;
  std::vector<std::vector<Cell>> rows;

  // Every row must name the same columns, in the same order.
  void add(const std::vector<std::pair<std::string, Cell>>& row);
};

// Text that a spreadsheet would take for a formula gets an apostrophe in front.
std::string to_csv(const Sheet& sheet);

struct Workbook {
  std::vector<std::pair<std::string, Cell>> facts;    // "host.cpu" nests
  std::vector<std::pair<std::string, Sheet>> sheets;  // the first is the CSV
  Strings warnings;
};

std::string to_json(const Workbook& workbook);

}  // namespace rig
