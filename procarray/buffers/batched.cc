#include "procarray/buffers/batched.h"

#include <algorithm>
#include <memory>

namespace procarray {
namespace {

constexpr std::size_t kMostComparedInTurn = 20;  // RELS_BSEARCH_THRESHOLD

PROCARRAY_HOT void pool_scan_batched(Process& me, BufferPool& pool,
                                     std::span<const Relation> relations) {
  // The same reads, without an inner loop whose own cost would hide that the scans are equal.
  if (relations.size() == 1) return pool_scan_one_relation(me, pool, relations.front().locator);
  for (BufferDesc& buffer : begin_pool_scan(me, pool)) {
    for (const Relation& relation : relations) {
      if (!buffer.seems_to_hold(relation.locator)) continue;
      pool.invalidate_if_holds(me, buffer, relation.locator);
      break;
    }
  }
}

PROCARRAY_HOT void pool_scan_binary_search(Process& me, BufferPool& pool,
                                           std::span<const Relation> sorted) {
  me.counters.binary_searches += pool.descriptors().size();
  for (BufferDesc& buffer : begin_pool_scan(me, pool)) {
    const RelFileLocator& held = buffer.tag.locator;
    const RelFileLocator seen{load_relaxed(held.tablespace), load_relaxed(held.database),
                              load_relaxed(held.relation)};
    const auto found = std::ranges::lower_bound(sorted, seen, std::less(), &Relation::locator);
    if (found != sorted.end() && found->locator == seen) pool.invalidate_if_holds(me, buffer, seen);
  }
}

}  // namespace

void BatchedDrop::drop(Process& me, BufferPool& pool, std::span<Relation> relations) {
  if (relations.size() <= kMostComparedInTurn) {
    pool_scan_batched(me, pool, relations);
  } else {
    std::ranges::sort(relations, std::less(), &Relation::locator);
    pool_scan_binary_search(me, pool, relations);
  }
}

std::unique_ptr<BufferDrop> make_batched(const Parts& /*parts*/) {
  return std::make_unique<BatchedDrop>();
}

}  // namespace procarray
