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

  start = {0, {{scans.start, renewals, 0, 0, 0, 0}}};
  start_without_init_file = {0, {{scans.start_without_init_file, renewals, 0, 0, 0, 0}}};
  create_function =
      with_scans(scans.create_function, {0, {{6, 0, 0, 2, 0, 1}, {1, 0, pin_rows, 0, 0, 0}}});
  drop_function = with_scans(scans.drop_function, {0, {{7, privs, 5, 2, 0, 1}}});
  // A table goes as three objects: its array type, its row type, and itself.
  drop_table = with_scans(
      scans.drop_table,
      {1, {{16, privs, 12, 2, 0, 1}, {4, privs, 1, 2, 0, 1}, {9, 1 + privs, 10, 16, 1, 1}}});
  truncate = with_scans(scans.truncate, {2, {{4, 0, 3, 2, 1, 0}, {4, 0, 3, 0, 0, 0}}});
}

}  // namespace procarray
