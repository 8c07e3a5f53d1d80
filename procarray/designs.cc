#include "procarray/designs.h"

#include <stdexcept>
#include <string>

#include "procarray/buffers/buffer_drop.h"
#include "procarray/catalog/invalidation_queue.h"
#include "procarray/catalog/relation_locks.h"
#include "procarray/snapshots/proc_array.h"

// A row for the design whose file defines make_NAME.
#define DESIGN(Interface, name, summary)                                 \
  Design<Interface> {                                                    \
#name, summary, [](const Parts& parts) {                               \
      extern decltype(Design<Interface>::make(parts)) make_##name(const Parts&); \
      return make_##name(parts);                                           \
    } \
  }

namespace procarray {

std::span<const Design<ProcArray>> procarray_designs() {
  static const Design<ProcArray> table[] = {
      DESIGN(ProcArray, pgproc, "scans every PGPROC through an array of pointers"),
      DESIGN(ProcArray, pgxact, "scans 12-byte PGXACTs through sorted proc numbers"),
      DESIGN(ProcArray, dense, "scans a gapless array of xids"),
      DESIGN(ProcArray, simd, "scans the dense arrays with vector instructions"),
      DESIGN(ProcArray, csn, "reads one commit sequence number: no lock, no scan"),
  };
  return table;
}

std::span<const Design<BufferDrop>> buffer_drop_designs() {
  static const Design<BufferDrop> table[] = {
      DESIGN(BufferDrop, per_fork, "a pool scan per fork, locking every header"),
      DESIGN(BufferDrop, per_relation, "a pool scan per relation"),
      DESIGN(BufferDrop, batched, "a pool scan per transaction"),
      DESIGN(BufferDrop, lookup, "looks up the blocks of small relations, as recovery does"),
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

}  // namespace

Designs::Designs(const Config& config)
    : procarray(find(procarray_designs(), config.procarray)),
      buffer_drop(find(buffer_drop_designs(), config.buffer_drop)),
      invalidation(find(invalidation_designs(), config.invalidation)),
      relation_locks(find(relation_lock_designs(), config.relation_locks)) {}

}  // namespace procarray
