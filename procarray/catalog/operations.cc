#include "procarray/catalog/operations.h"

#include <algorithm>
#include <cstdint>
#include <utility>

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

  start = {.commands = {{.scans = scans.start, .uncached_scans = renewals}}};
  start_without_init_file = {
      .commands = {{.scans = scans.start_without_init_file, .uncached_scans = renewals}}};
  create_function =
      with_scans(scans.create_function,
                 {.commands = {{.scans = 6, .catcache_messages = 2, .snapshot_messages = 1},
                               {.scans = 1, .recent_rows = pin_rows}}});

  // Dropping any object deletes its row, and looks at its dependencies.
  const auto drop_object = [&](Command command) {
    command.uncached_scans += privs;
    command.catcache_messages += 2;
    command.snapshot_messages += 1;
    return command;
  };
  drop_function =
      with_scans(scans.drop_function, {.commands = {drop_object({.scans = 7, .recent_rows = 5})}});
  const Command array_type = drop_object({.scans = 16, .recent_rows = 12});
  const Command row_type = drop_object({.scans = 4, .recent_rows = 1});
  const Command table = drop_object({.scans = 9,
                                     .uncached_scans = 1,
                                     .recent_rows = 10,
                                     .catcache_messages = 14,
                                     .relcache_messages = 1});
  drop_table =
      with_scans(scans.drop_table, {.strong_locks = 1, .commands = {array_type, row_type, table}});
  truncate = with_scans(
      scans.truncate,
      {.strong_locks = 2,
       .commands = {{.scans = 4, .recent_rows = 3, .catcache_messages = 2, .relcache_messages = 1},
                    {.scans = 4, .recent_rows = 3}}});
}

}  // namespace procarray
