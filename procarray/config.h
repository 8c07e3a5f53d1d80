#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace procarray {

// Catalog scans per operation, as counted on PostgreSQL 9.5.
struct ScanCounts {
  int start = 23;
  int start_without_init_file = 61;
  int create_function = 7;
  int drop_function = 7;
  int drop_table = 29;
  int truncate = 8;
};

// What a cluster is made of. The defaults are PostgreSQL 18; see releases.h for the others.
struct Config {
  // Designs, by their names in designs.h.
  std::string procarray = "dense";
  std::string buffer_drop = "batched";
  std::string invalidation = "flags";
  std::string relation_locks = "fast_path_groups";
  std::string catalog_snapshots = "cached";  // none, per_scan or cached
  std::string lwlock = "atomic";             // spinlock or atomic
  std::string simd = "auto";                 // the kernel of the simd design
  bool snapshot_reuse = true;
  bool group_clear = true;
  bool vector_search = true;

  // Details that differ between releases.
  std::size_t pgproc_size = 832;
  int mapping_partitions = 128;
  bool lowest_slot_first = true;
  bool fast_path_lock_in_pgproc = true;  // otherwise in the main LWLock array
  bool messages_sent_per_command = false;
  bool queue_has_dense_index = true;
  bool drop_scans_init_privs = true;
  bool pins_in_pg_depend = false;
  ScanCounts scans;

  // Sizes. Everything is allocated for these up front, so that no operation allocates.
  int max_connections = 100;
  int nbuffers = 16384;
  int max_subxids = 0;          // per transaction
  int max_running_subxids = 0;  // in the whole cluster; 0 means every backend at max_subxids
  int max_locks = 4096;         // entries of the shared lock table
  bool huge_pages = false;

  // Where the counters start, so that a run can begin just before they wrap around.
  std::uint32_t first_xid = 1000;
  std::int32_t first_message = 0;
  // Xid assignment stops this far ahead of the oldest xmin, short of where comparisons would flip.
  std::uint32_t max_xid_age = (1U << 31) - (1U << 22);

  // More details that differ between releases. They stand last, so that the order above holds.
  std::string lwlock_dequeue = "constant";  // or linear: a waiter searches the queue for itself
  std::size_t lwlock_padding = 128;         // bytes from one lock of the main array to the next
  bool free_slots_are_a_queue = true;       // otherwise a stack
  int fast_path_groups = 4;                 // of 16 slots, for the designs that have groups
  int hash_free_lists = 32;                 // in each shared hash table
  bool pins_take_header_lock = false;       // otherwise compare-and-swap
  bool content_lock_in_descriptor = true;   // otherwise in the main LWLock array
  bool clock_takes_freelist_lock = false;   // BufFreelistLock, for the whole sweep
  bool evicts_under_both_partitions = false;
  bool has_buffer_free_list = true;
  bool postmaster_counts_children = false;
  bool start_takes_snapshot = false;  // a transaction snapshot, in InitPostgres
  bool start_renews_catalog_snapshot = true;
};

}  // namespace procarray
