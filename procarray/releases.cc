#include "procarray/releases.h"

#include <stdexcept>
#include <string>

namespace procarray {
namespace {

struct Release {
  std::string_view name;
  std::size_t pgproc_size;  // read from x86-64 builds of 9.5 to 18; otherwise computed
  void (*change)(Config&);  // from the release before it
};

void start_at_9_1(Config& c) {
  c.procarray = "pgproc";
  c.buffer_drop = "per_fork";
  c.invalidation = "polled";
  c.relation_locks = "table";
  c.catalog_snapshots = "none";
  c.lwlock = "spinlock";
  c.snapshot_reuse = c.group_clear = c.vector_search = false;
  c.mapping_partitions = 16;
  c.lowest_slot_first = c.fast_path_lock_in_pgproc = false;
  c.queue_has_dense_index = c.drop_scans_init_privs = false;
  c.messages_sent_per_command = c.pins_in_pg_depend = true;
  c.lwlock_dequeue = "linear";
  c.lwlock_padding = 32;
  c.hash_free_lists = 1;
  c.free_slots_are_a_queue = c.content_lock_in_descriptor = false;
  c.pins_take_header_lock = c.clock_takes_freelist_lock = c.evicts_under_both_partitions = true;
  c.postmaster_counts_children = c.start_takes_snapshot = true;
  c.start_renews_catalog_snapshot = false;
}

void unchanged(Config& /*c*/) {}

constexpr Release kReleases[] = {
    {"9.1", 656, start_at_9_1},
    {"9.2", 736,
     [](Config& c) {
       c.procarray = "pgxact";
       c.buffer_drop = "per_relation";
       c.invalidation = "flags";
       c.relation_locks = "fast_path";
     }},
    {"9.3", 736, [](Config& c) { c.buffer_drop = "batched"; }},
    {"9.4", 736, [](Config& c) { c.catalog_snapshots = "cached"; }},
    {"9.5", 744,
     [](Config& c) {
       c.lwlock = "atomic";
       c.mapping_partitions = 128;
       c.clock_takes_freelist_lock = false;
       c.start_renews_catalog_snapshot = true;
     }},
    {"9.6", 824,
     [](Config& c) {
       c.group_clear = c.fast_path_lock_in_pgproc = c.drop_scans_init_privs = true;
       c.lwlock_padding = 128;
       c.hash_free_lists = 32;
       c.pins_take_header_lock = false;
       c.content_lock_in_descriptor = true;
     }},
    {"10", 816, unchanged},
    {"11", 848, unchanged},
    // The fix came with 16, and was back-patched this far in 2024. A preset is the last minor
    // release.
    {"12", 848, [](Config& c) { c.lwlock_dequeue = "constant"; }},
    {"13", 856, unchanged},
    {"14", 880,
     [](Config& c) {
       c.procarray = "dense";
       c.snapshot_reuse = true;
     }},
    {"15", 880, [](Config& c) { c.messages_sent_per_command = c.pins_in_pg_depend = false; }},
    {"16", 880,
     [](Config& c) {
       c.vector_search = c.free_slots_are_a_queue = true;
       c.evicts_under_both_partitions = false;
     }},
    {"17", 888, [](Config& c) { c.queue_has_dense_index = c.lowest_slot_first = true; }},
    {"18", 832,
     [](Config& c) {
       c.relation_locks = "fast_path_groups";
       c.postmaster_counts_children = c.start_takes_snapshot = false;
     }},
    {"19", 896,
     [](Config& c) {
       c.fast_path_groups = 8;
       c.has_buffer_free_list = false;
     }},
    {"next", 832,
     [](Config& c) {
       c = release_preset("18");
       c.procarray = "csn";
       c.snapshot_reuse = false;
       c.buffer_drop = "indexed";
       c.invalidation = "counter";
       c.relation_locks = "holders";
     }},
};

}  // namespace

std::vector<std::string_view> releases() {
  std::vector<std::string_view> names;
  for (const Release& release : kReleases) names.push_back(release.name);
  return names;
}

Config release_preset(std::string_view name) {
  Config config;
  for (const Release& release : kReleases) {
    release.change(config);
    config.pgproc_size = release.pgproc_size;
    if (release.name == name) return config;
  }
  throw std::invalid_argument("no release is called '" + std::string(name) +
                              "'; choose 9.1 to 19, or next");
}

}  // namespace procarray
