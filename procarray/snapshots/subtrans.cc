#include "procarray/snapshots/subtrans.h"

#include "procarray/snapshots/xid.h"

namespace procarray {
namespace {

constexpr std::size_t kBytes = sizeof(TransactionId) << 32;  // for all xids
constexpr TransactionId kXidsPerChunk = 1U << 14;            // whole pages, at any page size

}  // namespace

Subtrans::Subtrans(const Parts& parts)
    : needed_(parts.config.max_subxids > 0),
      first_xid_(parts.config.first_xid),
      shared_(parts.arena.allocate<Shared>(1, {"SubtransSLRULock"})) {
  if (needed_) parts.arena.expect_sparse(kBytes);
}

void Subtrans::initialize() {
  shared_->lock.set_event(WaitEvent::kSubtrans);
  shared_->first_kept = first_xid_ / kXidsPerChunk * kXidsPerChunk;
  if (needed_) {
    parents_ = std::make_unique<Segment>(kBytes, Segment::Backing::kSparse, Label{"pg_subtrans"},
                                         sizeof(TransactionId));
  }
}

TransactionId& Subtrans::parent_of(TransactionId xid) const {
  return reinterpret_cast<TransactionId*>(parents_->data())[xid];
}

void Subtrans::set_parent(Process& me, TransactionId xid, TransactionId parent) const {
  const LWLockGuard guard(shared_->lock, me, LockMode::kExclusive);
  parent_of(xid) = parent;
}

PROCARRAY_HOT TransactionId Subtrans::topmost(Process& me, TransactionId xid) const {
  for (;;) {
    ++me.counters.subtrans_lookups;
    const LWLockGuard guard(shared_->lock, me, LockMode::kShared);
    if (parent_of(xid) == kInvalidXid) return xid;
    xid = parent_of(xid);
  }
}

void Subtrans::truncate(Process& me, TransactionId oldest_xmin) const {
  if (!needed_) return;
  const LWLockGuard guard(shared_->lock, me, LockMode::kExclusive);
  for (TransactionId& first = shared_->first_kept;
       normal_precedes(first + kXidsPerChunk, oldest_xmin); first += kXidsPerChunk) {
    parents_->discard(first * sizeof(TransactionId), kXidsPerChunk * sizeof(TransactionId));
  }
}

}  // namespace procarray
