#include "procarray/catalog/table_operations.h"

namespace procarray {
namespace {

std::vector<Operation> in_order(const TableShape& shape, const Operation& heap,
                                const Operation& index, const Operation& toast,
                                const Operation& toast_index) {
  std::vector<Operation> all(1 + shape.indexes, index);
  all.front() = heap;
  if (shape.toast) all.insert(all.end(), {toast, toast_index});
  return all;
}

// clang-format off
std::vector<Operation> drop(const Config& config, const TableShape& shape) {
  const int privs = config.drop_scans_init_privs ? 1 : 0;
  Operation heap = Operations(config).drop_table;
  const Operation plain_index{.strong_locks = 1, .commands = {
      {.scans = 16, .uncached_scans = 1 + privs + (config.index_drop_takes_snapshot ? 2 : 0),
       .recent_rows = 12, .catcache_messages = 5, .relcache_messages = 2, .snapshot_messages = 1}}};
  Operation toast{.strong_locks = 1, .commands = {
      {.scans = 14, .uncached_scans = 1 + privs, .recent_rows = 28, .catcache_messages = 24,
       .relcache_messages = 1, .snapshot_messages = 1}}};
  if (config.toast_has_a_row_type) {
    toast.commands.push_back({.scans = 8, .uncached_scans = privs, .recent_rows = 7,
                              .catcache_messages = 2, .snapshot_messages = 1});
  }
  // clang-format on
  Operation index = plain_index;
  if (shape.partitioned) {
    Command& last = heap.commands.back();
    ++last.scans;
    ++last.uncached_scans;
    last.recent_rows += 3;
    ++last.relcache_messages;  // the parent's
    ++index.commands.front().scans;
    index.commands.front().recent_rows += 8;
  }
  return in_order(shape, heap, index, toast, plain_index);
}

std::vector<Operation> truncate(const Config& config, const TableShape& shape) {
  const Operation heap = Operations(config).truncate;
  // clang-format off
  const Operation index{.strong_locks = 1, .commands = {
      {.scans = 6, .recent_rows = 7, .catcache_messages = 2, .relcache_messages = 1},
      {.scans = 5, .recent_rows = 6, .catcache_messages = config.index_build_updates_rows ? 2 : 0,
       .relcache_messages = 2}}};
  // clang-format on
  return in_order(shape, heap, index, heap, index);
}

Operation only_scans(int scans) { return {.commands = {{.scans = scans}}}; }

}  // namespace

std::vector<Operation> table_operations(const Config& config, const TableShape& shape,
                                        TableStatement statement) {
  if (statement == TableStatement::kDrop) return drop(config, shape);
  if (statement == TableStatement::kTruncate) return truncate(config, shape);
  if (statement == TableStatement::kTruncateNew)
    return in_order(shape, only_scans(4), only_scans(4), only_scans(2), only_scans(4));
  return {{.strong_locks = 1,
           .commands = {{.scans = 5 + 2 * shape.indexes + 12 * shape.toast,
                         .catcache_messages = 2 + 2 * shape.indexes,
                         .relcache_messages = 1 + shape.indexes}}}};
}

}  // namespace procarray
