#include "rig/workloads/sql_plan.h"

#include <fmt/core.h>

#include <algorithm>

namespace rig {

std::string sql_loop(std::int64_t first, std::int64_t last, const std::string& body) {
  return fmt::format("DO $rig$ BEGIN FOR i IN {}..{} LOOP {}; END LOOP; END $rig$", first, last,
                     body);
}

std::string plpgsql_subtransactions(std::int64_t count, const std::string& table) {
  return fmt::format(
      "FOR j IN 1..{} LOOP BEGIN INSERT INTO {} DEFAULT VALUES; "
      "EXCEPTION WHEN division_by_zero THEN RAISE; END; END LOOP",
      count, table);
}

// Two rows pass a tenth of a block, and one is too short to need a TOAST table.
std::string sql_one_row_per_block() { return "(a char(450)) WITH (fillfactor = 10)"; }

void add_blocks(std::vector<std::string>& statements, const std::string& table,
                std::int64_t blocks) {
  constexpr std::int64_t kPerStatement = 16384;
  for (; blocks > 0; blocks -= kPerStatement) {
    statements.push_back(fmt::format("INSERT INTO {} SELECT '' FROM generate_series(1, {})", table,
                                     std::min(blocks, kPerStatement)));
  }
}

}  // namespace rig
