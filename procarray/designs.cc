#include "procarray/designs.h"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "procarray/buffers/buffer_drop.h"
#include "procarray/catalog/invalidation_queue.h"
#include "procarray/catalog/relation_locks.h"
#include "procarray/snapshots/proc_array.h"

// A row for the design whose file defines make_NAME.
// clang-format off
#define DESIGN(Interface, name, summary, ...)                                  \
  Design<Interface>{#name, summary, [](const Parts& parts) {                   \
    extern decltype(Design<Interface>::make(parts)) make_##name(const Parts&); \
    return make_##name(parts);                                                 \
  }, {__VA_ARGS__}}
// clang-format on

namespace procarray {

std::span<const Design<ProcArray>> procarray_designs() {
  static const Design<ProcArray> table[] = {
      DESIGN(ProcArray, pgproc, "scans every PGPROC through an array of pointers", "snapshot_reuse",
             "vector_search"),
      DESIGN(ProcArray, pgxact, "scans 12-byte PGXACTs through sorted proc numbers",
             "snapshot_reuse", "vector_search"),
      DESIGN(ProcArray, dense, "scans a gapless array of xids", "snapshot_reuse", "vector_search"),
      DESIGN(ProcArray, simd, "scans the dense arrays with vector instructions", "snapshot_reuse",
             "vector_search", "simd"),
      DESIGN(ProcArray, csn, "reads one commit sequence number: no lock, no scan"),
  };
  return table;
}

std::span<const Design<BufferDrop>> buffer_drop_designs() {
  static const Design<BufferDrop> table[] = {
      DESIGN(BufferDrop, per_fork, "a pool scan per fork, locking every header"),
      DESIGN(BufferDrop, per_relation, "a pool scan per relation"),
      DESIGN(BufferDrop, batched, "a pool scan per transaction"),
      DESIGN(BufferDrop, lookup, "looks up the blocks of small relations, as recovery does",
             "sizes_known"),
      DESIGN(BufferDrop, indexed, "follows a list of the relation's resident buffers"),
  };
  return table;
}

std::span<const Design<InvalidationQueue>> invalidation_designs() {
  static const Design<InvalidationQueue> table[] = {
      DESIGN(InvalidationQueue, polled, "readers lock the queue to look for messages"),
      DESIGN(InvalidationQueue, flags, "the writer sets a flag for every backend"),
      DESIGN(InvalidationQueue, counter, "readers watch one counter, and reset themselves"),
  };
  return table;
}

std::span<const Design<RelationLocks>> relation_lock_designs() {
  static const Design<RelationLocks> table[] = {
      DESIGN(RelationLocks, table, "every lock goes to the shared table"),
      DESIGN(RelationLocks, fast_path, "a strong lock checks 16 slots of every backend"),
      DESIGN(RelationLocks, fast_path_groups,
             "a strong lock visits every backend, skips empty slots"),
      DESIGN(RelationLocks, holders, "a strong lock visits only backends that hold weak ones"),
  };
  return table;
}

namespace {

template <typename Interface>
Design<Interface> find(std::span<const Design<Interface>> table, const std::string& name) {
  std::string known;
  for (const Design<Interface>& design : table) {
    if (design.name == name) return design;
    known.append(" ").append(design.name);
  }
  throw std::invalid_argument("no design is called '" + name + "'; choose one of:" + known);
}

template <typename Interface>
bool is_only_for_others(std::span<const Design<Interface>> table, const Design<Interface>& chosen,
                        std::string_view option) {
  const auto heeds = [&](const Design<Interface>& design) {
    return std::ranges::count(design.options, option) != 0;
  };
  return !heeds(chosen) && std::ranges::any_of(table, heeds);
}

}  // namespace

bool Designs::ignore(std::string_view option) const {
  return is_only_for_others(procarray_designs(), procarray, option) ||
         is_only_for_others(buffer_drop_designs(), buffer_drop, option) ||
         is_only_for_others(invalidation_designs(), invalidation, option) ||
         is_only_for_others(relation_lock_designs(), relation_locks, option);
}

Designs::Designs(const Config& config)
    : procarray(find(procarray_designs(), config.procarray)),
      buffer_drop(find(buffer_drop_designs(), config.buffer_drop)),
      invalidation(find(invalidation_designs(), config.invalidation)),
      relation_locks(find(relation_lock_designs(), config.relation_locks)) {}

}  // namespace procarray
