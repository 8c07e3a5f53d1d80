#include "procarray/catalog/operations.h"

#include <algorithm>
#include <cstdint>

namespace procarray {
namespace {

// Shares `scans` among the commands, in the proportions that were counted.
Operation with_scans(int scans, Operation operation) {
  std::int64_t counted = 0;
  for (const Command& command : operation.commands) counted += command.scans;
  std::int64_t counted_so_far = 0;
  int given = 0;
  for (Command& command : operation.commands) {
    counted_so_far += command.scans;
    command.scans = static_cast<int>(scans * counted_so_far / counted) - given;
    command.uncached_scans = std::min(command.uncached_scans, command.scans);
    given += command.scans;
  }
  return operation;
}

}  // namespace

Operations::Operations(const Config& config) {
  const ScanCounts& scans = config.scans;
  // From 9.6, dropping any object also scans pg_init_privs, which has no cache.
  const int privs = config.drop_scans_init_privs ? 1 : 0;
  // Up to 14, asking whether the schema is pinned meets an earlier function's row in pg_depend.
  const int pin_rows = config.pins_in_pg_depend ? 1 : 0;
  // Once it has chosen its database, a backend discards the catalog snapshot that it had.
  const int renewals = config.start_renews_catalog_snapshot ? 1 : 0;

  // clang-format off
  start = {.commands = {{.scans = scans.start, .uncached_scans = renewals}}};
  start_without_init_file = {.commands = {
      {.scans = scans.start_without_init_file, .uncached_scans = renewals}}};
  create_function = with_scans(scans.create_function, {.commands = {
      {.scans = 6, .catcache_messages = 2, .snapshot_messages = 1},
      {.scans = 1, .recent_rows = pin_rows}}});
  drop_function = with_scans(scans.drop_function, {.commands = {
      {.scans = 7, .uncached_scans = privs, .recent_rows = 5, .catcache_messages = 2,
       .snapshot_messages = 1}}});
  // A table goes as three objects: its array type, its row type, and itself.
  drop_table = with_scans(scans.drop_table, {.strong_locks = 1, .commands = {
      {.scans = 16, .uncached_scans = privs, .recent_rows = 12, .catcache_messages = 2,
       .snapshot_messages = 1},
      {.scans = 4, .uncached_scans = privs, .recent_rows = 1, .catcache_messages = 2,
       .snapshot_messages = 1},
      {.scans = 9, .uncached_scans = 1 + privs, .recent_rows = 10, .catcache_messages = 16,
       .relcache_messages = 1, .snapshot_messages = 1}}});
  truncate = with_scans(scans.truncate, {.strong_locks = 2, .commands = {
      {.scans = 4, .recent_rows = 3, .catcache_messages = 2, .relcache_messages = 1},
      {.scans = 4, .recent_rows = 3}}});
  // clang-format on
}

}  // namespace procarray
