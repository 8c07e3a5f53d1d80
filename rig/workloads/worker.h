#pragma once

// What a workload's file needs.

#include <cstdint>

#include "procarray/backend.h"
#include "rig/measure/meter.h"
#include "rig/workloads/sql_plan.h"
#include "rig/workloads/workloads.h"

namespace rig {

// One emulated backend, attached, in its own process.
struct Worker {
  const procarray::Cluster& cluster;
  procarray::Backend& backend;
  const Group& group;
  Meter* meter;  // null for an idle one
  std::uint32_t seed;
  procarray::Oid group_oid;  // free for a relation that the group shares
  procarray::Oid first_oid;  // of the Needs::relations that are this backend's own
  int backends;              // of the whole point
  // Committed after every idle group took its xids. So those are in all snapshots, and a row that
  // this wrote makes a visibility test search them.
  procarray::TransactionId recent_xid;
};

// Keeps the compiler from dropping work whose result is not used.
template <typename T>
void keep(const T& result) {
  asm volatile("" : : "r"(result));
}

// After this many operations that each send `messages`, the queue has been cleaned up.
constexpr std::uint64_t queue_period(int messages) {
  return procarray::InvalidationQueue::kRing / messages + 1;
}

// Workloads that share a key's name must share its type and range.
inline Key blocks_key(const char* help, const char* default_value) {
  return {.name = "blocks",
          .kind = Kind::kCount,
          .help = help,
          .default_value = default_value,
          .max = UINT32_MAX - 1,
          .unit = "block"};
}

inline Key subtransactions_key() {
  return {.name = "subtransactions",
          .kind = Kind::kCount,
          .help = "per transaction, each with an xid",
          .default_value = "0",
          .max = 100'000,
          .unit = "subtransaction"};
}

}  // namespace rig
