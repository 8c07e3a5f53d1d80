#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "procarray/waits.h"

namespace procarray {

// The names are those of saved results and of CSV columns.
// clang-format off
#define PROCARRAY_COUNTERS(X) \
  X(snapshots) X(snapshots_reused) X(procs_scanned) X(buffers_scanned) \
  X(buffers_invalidated) X(messages) X(lock_waits) X(visibility_tests) \
  X(subtrans_lookups) X(group_clears) X(catalog_scans) X(pool_scans) \
  X(binary_searches) X(buffers_loaded) X(buffers_evicted) X(buffers_written) \
  X(pin_waits) X(queue_slots_visited) X(catchup_signals) X(queue_resets) \
  X(strong_locks) X(lock_slots_visited) X(lock_waiters_visited) X(children_counted) \
  X(pages_visited) X(weak_locks_in_table) X(wal_records) X(commit_log_reads) \
  X(in_progress_scans) X(horizon_scans) X(slru_hits) X(slru_misses) \
  X(slru_writes)
// clang-format on

// Exact counts of what one backend has done. Private to it, so counting shares no cache line.
struct Counters {
#define FIELD(name) std::uint64_t name = 0;
  PROCARRAY_COUNTERS(FIELD)
#undef FIELD
  // What only one design has to count. See Parts::add_counter().
  std::array<std::uint64_t, 12> of_designs{};
  std::array<Waits, kWaitEventNames.size()> waits{};
  // Only the simulator can count these: cache lines that came from another core, or were taken from
  // one; and the time from asking for them until they came.
  std::uint64_t transfers = 0;
  std::uint64_t transfer_picoseconds = 0;
  // And these, of shared memory.
  std::uint64_t shared_accesses = 0;
  std::uint64_t atomics = 0;
  Waits parent_locked;  // see Backend::lock_parent()

  Waits& waits_for(WaitEvent event) { return waits[static_cast<int>(event)]; }
  // Adds what was counted between two copies.
  void add(const Counters& after, const Counters& before);
};

struct CounterField {
  std::string_view name;
  std::uint64_t Counters::*member;
};

#define FIELD(name) CounterField{#name, &Counters::name},
inline constexpr std::array kCounterFields{PROCARRAY_COUNTERS(FIELD)};
#undef FIELD

inline void Counters::add(const Counters& after, const Counters& before) {
  for (const CounterField& field : kCounterFields)
    this->*field.member += after.*field.member - before.*field.member;
  for (std::size_t i = 0; i < of_designs.size(); ++i)
    of_designs[i] += after.of_designs[i] - before.of_designs[i];
  for (std::size_t i = 0; i < waits.size(); ++i) {
    waits[i].count += after.waits[i].count - before.waits[i].count;
    waits[i].nanoseconds += after.waits[i].nanoseconds - before.waits[i].nanoseconds;
  }
  parent_locked.count += after.parent_locked.count - before.parent_locked.count;
  parent_locked.nanoseconds += after.parent_locked.nanoseconds - before.parent_locked.nanoseconds;
  transfers += after.transfers - before.transfers;
  shared_accesses += after.shared_accesses - before.shared_accesses;
  atomics += after.atomics - before.atomics;
  transfer_picoseconds += after.transfer_picoseconds - before.transfer_picoseconds;
}

}  // namespace procarray
