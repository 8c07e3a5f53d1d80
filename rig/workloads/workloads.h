#pragma once

// The table of workloads. Scenarios, both engines, `connrig list` and the tests all read it.

#include <cstdint>
#include <string>
#include <vector>

#include "rig/scenario/key.h"
#include "rig/scenario/point.h"

namespace rig {

struct SqlContext;
struct SqlPlan;
struct Worker;

// What one backend of a group needs.
struct Needs {
  std::int64_t locks = 1;       // on relations, at once
  std::int64_t objects = 0;     // that one transaction drops; a real server locks each
  std::int64_t subxids = 0;     // per transaction
  std::int64_t relations = 0;   // that it makes
  std::int64_t blocks = 0;      // in all of them
  std::int64_t operations = 0;  // that it runs in full; 0 if measure.duration bounds it
  std::int64_t pool_scans = 0;  // about how many, for --dry-run's guess at the time
  bool keeps_xid = false;       // from its start to the end
};

// A key whose value does not go with the others.
struct Problem {
  std::string key;  // empty if all is well
  std::string text;
};

struct Workload {
  std::string name;
  std::string summary;
  std::vector<std::string> operations;  // at most kMostOperations; none for an idle workload
  std::vector<Key> keys;
  // Runs in one worker. Null if only a real server can do it.
  void (*emulate)(Worker& worker);
  SqlPlan (*plan)(const Group& group, const SqlContext& context);
  Needs (*needs)(const Group& group) = [](const Group&) { return Needs(); };
  Problem (*check)(const Group& group) = [](const Group&) { return Problem(); };
  bool sends_messages = false;  // and so wakes idle backends
  bool reconnects = false;      // on a real server, for each operation
  bool forks = false;           // for each operation, in the emulator too
  // One operation is much like the next, so that a lone backend's fastest slice can stand for all.
  bool is_uniform = true;
};

inline constexpr int kMostOperations = 2;

const std::vector<Workload>& workloads();
// Throws Refusal for an unknown name.
const Workload& find_workload(const std::string& name);
inline const Workload& workload_of(const Group& group) {
  return find_workload(group.text("workload"));
}
// Whether a time ends the group's work, and not a count of operations.
inline bool is_timed(const Group& group) { return workload_of(group).needs(group).operations == 0; }

}  // namespace rig
