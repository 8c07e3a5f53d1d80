#pragma once

// The catalog work of removing a whole table's pages, with its indexes and TOAST, as counted on
// real servers. docs/drops.md says how.

#include <vector>

#include "procarray/catalog/operations.h"

namespace procarray {

// Its relations are the heap, the indexes, and then the TOAST table and that one's index.
struct TableShape {
  int relations() const { return 1 + indexes + 2 * toast; }

  int indexes = 0;
  bool toast = false;
  bool partitioned = false;  // it is a partition, and its indexes are partitions too
};

enum class TableStatement {
  kDrop,
  kTruncate,
  kTruncateNew,  // a table that this transaction made: Backend::truncate()
  kVacuum,       // likewise, of a heap whose rows are all dead
};

// One for each relation that loses its pages, in the shape's order.
std::vector<Operation> table_operations(const Config& config, const TableShape& shape,
                                        TableStatement statement);

}  // namespace procarray
