#pragma once

// What `connrig advise` was asked. It is saved with the run, so that a report can answer again.

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "rig/scenario/scenario.h"

namespace rig {

// The largest real server that this host and the time allow.
struct RealSizes {
  std::int64_t shared_buffers = 0;  // pages
  std::int64_t slots = 0;
  std::int64_t crowd = 0;
  std::int64_t clients = 0;
};

// The user's server, or that server with the changes of one --what-if.
struct Setup {
  std::string what_if;  // as typed; empty for the user's own
  std::string release;
  std::int64_t shared_buffers = 0;  // pages
  std::int64_t max_connections = 0;
  std::int64_t max_locks_per_transaction = 0;
  std::int64_t max_prepared_transactions = 0;
  std::string huge_pages;
  // Those that a real server is simply given, such as fsync.
  std::map<std::string, std::string> settings;
  bool is_standby = false;
  std::int64_t idle = 0;
  std::int64_t snapshots = 0;  // of the idle ones, that keep a transaction's snapshot
  std::int64_t open = 0;  // idle in a transaction that has an xid; for a standby, its primary's
  std::int64_t active = 0;
  std::int64_t cores = 0;  // 0 if there is one busy client
  double ram_bytes = 0;    // if it is known

  // The installed server that is measured.
  std::string bindir;
  std::string measured_on;  // its release
  RealSizes real;
  // The case that plays each part below. Setups share the cases that they have in common.
  std::map<std::string, std::string> cases;

  std::int64_t connections() const { return idle + active + (is_standby ? 0 : open); }
  std::int64_t unused_slots() const { return max_connections - connections(); }
  // As far as a scenario takes it.
  std::int64_t real_locks() const {
    return std::min<std::int64_t>(max_locks_per_transaction, 1 << 20);
  }
  // It also has a share for each background process, and before 19 may grow into spare memory.
  std::int64_t lock_table() const {
    return max_locks_per_transaction * (max_connections + max_prepared_transactions);
  }
};

struct DropJob {
  std::int64_t tables = 0;
  std::int64_t indexes = 0;
  bool toast = false;
  bool partitioned = false;
  bool standby = false;
  std::map<std::int64_t, std::int64_t> locks;  // that each batch worth trying holds, by its size
};

// Those of its settings that a real server needs to be told.
std::map<std::string, std::string> real_settings(const Setup& setup, const DropJob& job);

// The transaction that the busy clients run.
struct ClientLoad {
  std::string script;  // empty for select-only
  std::string script_setup;
  std::string protocol;
  // Only the emulator needs these, to carry a measured cost elsewhere.
  double statements = 1;  // that begin with a new snapshot
  double snapshots = 2;
  bool writes = false;
};

struct Question : ClientLoad {
  std::map<std::string, std::string> origins;  // of the user's settings: "conf.d/a.conf:3"
  std::vector<std::string> assumptions;
  std::vector<Setup> setups;  // the user's own first
  DropJob drop;

  // 52877d3 started no real crowd. See older.cc.
  bool is_older() const { return setups.front().real.clients == 0; }
};

std::string encode(const Question& question);
// Throws Refusal if it is damaged.
Question question_in(const StudyState& study);

// The parts. A name that ends in a space is followed by a batch, by kSmall or kLarge, or by kAlone
// or what a crowd holds. A twin is the emulator at the real server's release and sizes.
namespace part {
inline constexpr char kClient[] = "client";
inline constexpr char kFewSlots[] = "client with few slots";
inline constexpr char kBeside[] = "client beside ";
inline constexpr char kFewOpen[] = "client beside a few xids";
inline constexpr char kNonstop[] = "beside nonstop commits, ";  // if the host has two cores
inline constexpr char kMemory[] = "memory";
inline constexpr char kMoreSlots[] = "memory with more slots";
inline constexpr char kMoreBuffers[] = "memory with more buffers";
inline constexpr char kStatement[] = "statement, ";
inline constexpr char kAfterCommit[] = "statement after a commit, ";  // if snapshots are reused
inline constexpr char kTwin[] = "twin of the ";                       // before those two
inline constexpr char kCores[] = "many cores, ";
inline constexpr char kRealDrop[] = "real drop ";
inline constexpr char kTwinDrop[] = "its emulated twin ";
inline constexpr char kDrop[] = "drop ";
inline constexpr char kRealScan[] = "real scan of a pool, ";
inline constexpr char kTwinScan[] = "emulated scan of a pool, ";
inline constexpr char kDropFewSlots[] = "drop with few slots";
inline constexpr char kDropSlots[] = "drop with more slots";
inline const std::string kAlone = "alone";
inline const std::string kIdle = "nothing";
inline const std::string kOpen = "xid";
inline const std::string kSmall = "small";
inline const std::string kLarge = "large";
}  // namespace part

}  // namespace rig
