#include "rig/report/columns.h"

#include <algorithm>

namespace rig {

void add_table(const Summary& summary, const OperationRows& operation, const std::string& caption,
               std::vector<Column> columns, Document& document) {
  std::erase_if(columns, [&](const Column& column) {
    return std::ranges::all_of(operation.rows, [&](int row) {
      const std::string cell = column.cell(summary.rows[row]);
      return cell.empty() || cell == "0";
    });
  });
  if (columns.empty()) return;
  const KeyColumns keys(summary, operation);
  Strings names;
  for (const Column& column : columns) {
    names.push_back(column.name);
    if (!column.meaning.empty()) document.explain(column.name, column.meaning);
  }
  for (const int axis : operation.axes) {
    const std::string& key = summary.scenario().axes[axis].key;
    const std::string name = short_name(summary.scenario().axes, axis);
    if (is_group_count(key))
      document.explain(name, "the number of backends in the group of that name; see \"What ran\"");
  }
  Table table = keys.table(operation.name + ": " + caption, names);
  for (const int row : operation.rows) {
    Strings cells;
    for (const Column& column : columns) cells.push_back(column.cell(summary.rows[row]));
    if (!std::ranges::all_of(cells, &std::string::empty))
      table.rows.push_back(keys.cells(row, cells));
  }
  document.add(std::move(table));
}

}  // namespace rig
