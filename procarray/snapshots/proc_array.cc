#include "procarray/snapshots/proc_array.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace procarray {
namespace {

constexpr std::uint32_t kXidsBetweenChecks = 1U << 20;

}  // namespace

ProcArray::ProcArray(const Parts& parts)
    : procs_(parts.procs),
      locks_(parts.arena, parts.config, 2),
      shared_(parts.arena.allocate<Shared>()),
      subtrans_(parts),
      first_xid_(std::max(parts.config.first_xid, kFirstNormalXid)),
      max_xid_age_(parts.config.max_xid_age),
      reuse_(parts.config.snapshot_reuse),
      group_clear_(parts.config.group_clear),
      vector_search_(parts.config.vector_search) {}

void ProcArray::initialize() {
  subtrans_.initialize();
  shared_->next_xid = shared_->next_check = first_xid_;
  shared_->latest_completed_xid = xid_before(first_xid_);
  shared_->completion_count = 1;
}

PROCARRAY_HOT void ProcArray::add(Process& me) {
  const LWLockGuard array_guard(lock(), me, LockMode::kExclusive);
  const LWLockGuard xid_guard(xid_gen_lock(), me, LockMode::kExclusive);
  insert(me.procno);
  store_relaxed(shared_->num_procs, size() + 1);
}

PROCARRAY_HOT void ProcArray::remove(Process& me) {
  const LWLockGuard array_guard(lock(), me, LockMode::kExclusive);
  const LWLockGuard xid_guard(xid_gen_lock(), me, LockMode::kExclusive);
  erase(me.procno);
  store_relaxed(shared_->num_procs, size() - 1);
}

PROCARRAY_HOT TransactionId ProcArray::assign_xid(Process& me, TransactionId latest) {
  PGPROC& proc = *me.proc;
  TransactionId xid = kInvalidXid;
  bool check_due = false;
  {
    const LWLockGuard guard(xid_gen_lock(), me, LockMode::kExclusive);
    xid = choose_xid(shared_->next_xid, latest);
    shared_->next_xid = xid_after(xid);
    XidCacheStatus& cache = proc.subxid_status;
    if (latest == kInvalidXid) {
      store_relaxed(proc.xid, xid);
    } else if (cache.count < kMaxCachedSubxids) {
      proc.subxids[cache.count] = xid;
      store_release(cache.count, cache.count + 1);
    } else {
      store_relaxed(cache.overflowed, true);
    }
    mirror(me.procno);
    // Before unlocking: a later xid may complete at once, and put this one below some xmax.
    if (latest != kInvalidXid) subtrans_.set_parent(me, xid, proc.xid);
    check_due = !normal_precedes(xid, shared_->next_check);
    if (check_due) shared_->next_check = xid + std::min(kXidsBetweenChecks, max_xid_age_ / 4);
  }
  if (check_due) check_xid_age(me, xid);
  return xid;
}

// What vacuum and the checkpointer do for a real server.
void ProcArray::check_xid_age(Process& me, TransactionId xid) {
  const TransactionId oldest = oldest_xmin(me);
  if (normal_precedes(oldest, xid) && xid - oldest > max_xid_age_) {
    throw std::runtime_error("a transaction or snapshot is " + std::to_string(xid - oldest) +
                             " xids old, so xids would wrap around past it; shorten the run");
  }
  // A vacuum holds back no rows, but its snapshot still looks up parents.
  TransactionId needed = oldest;
  for (int procno = 0; procno < procs_.capacity(); ++procno) {
    needed = older(older(needed, load_relaxed(procs_[procno].xid)), load_acquire(xmin_of(procno)));
  }
  subtrans_.truncate(me, needed);
}

PROCARRAY_HOT void ProcArray::end_transaction(Process& me, TransactionId latest) {
  release_snapshots(me);
  if (latest == kInvalidXid) {
    if (me.proc->status_flags != 0) set_status_flags(me, 0);
    return;
  }
  if (!group_clear_) {
    lock().acquire(me, LockMode::kExclusive);
  } else if (!lock().try_acquire(me, LockMode::kExclusive)) {
    group_clear_xid(me, latest);
    return;
  }
  clear_xid(me.procno, latest);
  lock().release(me, LockMode::kExclusive);
}

void ProcArray::clear_xid(int procno, TransactionId latest) {
  PGPROC& proc = procs_[procno];
  if (normal_precedes(shared_->latest_completed_xid, latest)) {
    shared_->latest_completed_xid = latest;
  }
  ++shared_->completion_count;
  record_completion(proc.xid, latest);
  store_release(proc.xid, kInvalidXid);
  if (proc.status_flags != 0) store_relaxed(proc.status_flags, 0);
  if (proc.subxid_status.count != 0) proc.subxid_status = {};
  mirror(procno);
}

// ProcArrayGroupClearXid: the first to arrive clears the xids of all who queue up behind it.
PROCARRAY_HOT void ProcArray::group_clear_xid(Process& me, TransactionId latest) {
  PGPROC& proc = *me.proc;
  proc.group_latest_xid = latest;
  proc.waiter.state.store(Waiter::kQueued);
  std::int32_t next = shared_->group_first.load();
  do {
    proc.group_next.store(next);
  } while (!shared_->group_first.compare_exchange_weak(next, me.id));
  if (next != 0) {
    ++me.counters.group_clears;
    ++me.counters.lock_waits;
    proc.waiter.sleep_until_woken();
    return;
  }

  proc.waiter.state.store(Waiter::kNotWaiting);
  lock().acquire(me, LockMode::kExclusive);
  const std::int32_t first = shared_->group_first.exchange(0);
  for (std::int32_t id = first; id != 0; id = procs_[id - 1].group_next.load()) {
    clear_xid(id - 1, procs_[id - 1].group_latest_xid);
  }
  lock().release(me, LockMode::kExclusive);
  // The leader is last in the list. A woken member may reuse its link.
  for (std::int32_t id = first; id != me.id; id = next) {
    next = procs_[id - 1].group_next.load();
    me.waiter(id).wake();
  }
}

void ProcArray::set_status_flags(Process& me, std::uint8_t flags) {
  const LWLockGuard guard(lock(), me, LockMode::kExclusive);
  store_relaxed(me.proc->status_flags, flags);
  mirror(me.procno);
}

PROCARRAY_HOT void ProcArray::take_snapshot(Process& me, Snapshot& snapshot) {
  ++me.counters.snapshots;
  const LWLockGuard guard(lock(), me, LockMode::kShared);
  if (reuse_ && snapshot.completion_count == shared_->completion_count) {
    ++me.counters.snapshots_reused;
  } else {
    snapshot.xmax = xid_after(shared_->latest_completed_xid);
    snapshot.completion_count = shared_->completion_count;
    me.counters.procs_scanned += size();
    scan(me, snapshot);
  }
  TransactionId& xmin = xmin_of(me.procno);
  if (xmin == kInvalidXid) store_relaxed(xmin, snapshot.xmin);
}

void ProcArray::release_snapshots(Process& me) { store_release(xmin_of(me.procno), kInvalidXid); }

PROCARRAY_HOT bool ProcArray::in_snapshot(Process& me, const Snapshot& snapshot,
                                          TransactionId xid) {
  if (precedes(xid, snapshot.xmin)) return false;
  if (!precedes(xid, snapshot.xmax)) return true;
  const auto search = vector_search_ ? search_xids_vector : search_xids;
  if (snapshot.suboverflowed) {
    xid = subtrans_.topmost(me, xid);
    if (precedes(xid, snapshot.xmin)) return false;
  } else if (snapshot.subxcnt > 0 && search(snapshot.subxip.get(), snapshot.subxcnt, xid)) {
    return true;
  }
  return search(snapshot.xip.get(), snapshot.xcnt, xid);
}

// No workload times this, so one walk over the PGPROCs serves every layout.
TransactionId ProcArray::oldest_xmin(Process& me) {
  const LWLockGuard guard(lock(), me, LockMode::kShared);
  TransactionId oldest = xid_after(shared_->latest_completed_xid);
  for (int procno = 0; procno < procs_.capacity(); ++procno) {
    if ((procs_[procno].status_flags & kSkippedBySnapshots) != 0) continue;
    oldest = older(older(oldest, load_relaxed(procs_[procno].xid)), load_acquire(xmin_of(procno)));
  }
  return oldest;
}

}  // namespace procarray
