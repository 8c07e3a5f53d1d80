#pragma once

// What one backend of a workload does on a real server.
//
// The search path is the rig's own schema. Names in the SQL are made of the rig's words and
// numbers alone, never of a user's text, so they need no quotes.

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace rig {

inline constexpr int kFirstWithCommitInBlocks = 110000;

struct SqlContext {
  int version;  // as server_version_num
  bool is_throwaway;
  std::int64_t pool_pages;
  std::string group_prefix;    // for names that the group shares
  std::string backend_prefix;  // for names of this backend's own
  bool is_busy;                // see Point::is_busy
};

// The timed part of one operation.
struct SqlPhase {
  // The SQL for `count` operations, of which `first` is the first.
  std::function<std::string(std::int64_t first, std::int64_t count)> sql;
  std::int64_t operations = 0;  // 0 to go on for measure.duration
  std::int64_t planned = 0;     // if `operations` is only a sample
  std::int64_t per_step = 1;
  bool loops_in_server = false;  // steps may grow, until a round trip no longer matters
  std::int64_t period = 1;       // see Recorder
};

struct SqlPlan {
  std::vector<std::string> group_setup;  // once, before the group connects
  std::vector<std::string> setup;        // on the backend's own connection
  std::vector<SqlPhase> phases;          // one per operation
  std::string state = "idle";            // in pg_stat_activity after the set-up,
  bool holds_xid = false;                // with backend_xid
  bool holds_xmin = false;               // and backend_xmin
  bool reconnects = false;               // each step is a new connection; from the Workload
  bool removes_init_file = false;        // before each of them
  std::string form;  // where the workload has several, and this is not its usual one
};

// A PL/pgSQL block that runs `body` with i from `first` to `last`.
std::string sql_loop(std::int64_t first, std::int64_t last, const std::string& body);
// PL/pgSQL statements for subtransactions that each take an xid, by adding a row to `table`.
std::string plpgsql_subtransactions(std::int64_t count, const std::string& table);
// The columns and options of a table that holds one row in each block.
std::string sql_one_row_per_block();
// Adds blocks to such a table, a few thousand per statement. They stay in the pool.
void add_blocks(std::vector<std::string>& statements, const std::string& table,
                std::int64_t blocks);

}  // namespace rig
