#pragma once

// What each kind of statement does to the catalogs, as counted on real servers.
// docs/emulator.md says how.

#include <vector>

#include "procarray/options.h"

namespace procarray {

// The work between two increments of the command counter.
struct Command {
  int scans;
  int uncached_scans;  // of those, on a catalog that sends no messages, so needs a new snapshot
  int recent_rows;     // rows written by a recent transaction, which the snapshot is searched for
  int catcache_messages;
  int relcache_messages;
  int snapshot_messages;
};

struct Operation {
  int strong_locks;
  std::vector<Command> commands;
};

struct Operations {
  explicit Operations(const Config& config);

  Operation start;
  Operation start_without_init_file;
  Operation create_function;
  Operation drop_function;
  Operation drop_table;
  Operation truncate;
};

}  // namespace procarray
