#pragma once

#include <functional>
#include <string>
#include <vector>

#include "rig/report/operation_rows.h"

namespace rig {

// A cell is empty where the column says nothing, and a column of empty cells is left out.
struct Column {
  std::string name;
  std::string meaning;
  std::function<std::string(const Row&)> cell;
};

// A line for each of the operation's rows. The columns' meanings go to the legend.
void add_table(const Summary& summary, const OperationRows& operation, const std::string& caption,
               std::vector<Column> columns, Document& document);

}  // namespace rig
