#pragma once

#include "procarray/snapshots/transam.h"

namespace procarray {

// ProcArrayEndTransaction: ends transactions under the exclusive ProcArrayLock. With group_clear,
// committers that find the lock taken join a list, and the first of them ends all their
// transactions.
class XidClearer {
 public:
  XidClearer(const Parts& parts, const Transam& transam)
      : transam_(transam), procs_(parts.procs), group_clear_(parts.config.group_clear) {}

  // `clear(procno, latest)` runs under the lock, once latestCompletedXid has moved. It may run in
  // another backend, while this one sleeps.
  template <typename Clear>
  void end(Process& me, TransactionId latest, Clear clear) const {
    LWLock& lock = transam_.proc_array_lock();
    if (!group_clear_) {
      lock.acquire(me, LockMode::kExclusive);
    } else if (!lock.try_acquire(me, LockMode::kExclusive)) {
      return group_clear_xid(me, latest, clear);
    }
    complete(latest);
    clear(me.procno, latest);
    lock.release(me, LockMode::kExclusive);
  }

 private:
  void complete(TransactionId latest) const {
    if (normal_precedes(transam_->latest_completed_xid, latest))
      transam_->latest_completed_xid = latest;
    ++transam_->completion_count;
  }

  // A member marks itself as waiting before it joins the list. Otherwise:
  //   M joins the list.
  //   The leader takes the list, clears M's xid, and wakes M.
  //   M marks itself as waiting, and sleeps for good.
  // The leader reads a member's link before it wakes that member. Otherwise:
  //   The leader wakes M.
  //   M commits again, and points its link into the next group.
  //   The leader follows that link, and never wakes the rest of its own group.
  template <typename Clear>
  PROCARRAY_HOT void group_clear_xid(Process& me, TransactionId latest, Clear clear) const {
    PGPROC& proc = *me.proc;
    proc.group_latest_xid = latest;
    proc.waiter.state.store(Waiter::kQueued);
    std::int32_t next = transam_->group_first.load();
    do {
      proc.group_next.store(next);
    } while (!transam_->group_first.compare_exchange_weak(next, me.id));
    if (next != 0) {
      ++me.counters.group_clears;
      ++me.counters.lock_waits;
      proc.waiter.sleep_until_woken();
      return;
    }

    proc.waiter.state.store(Waiter::kNotWaiting);
    transam_.proc_array_lock().acquire(me, LockMode::kExclusive);
    const std::int32_t first = transam_->group_first.exchange(0);
    for (std::int32_t id = first; id != 0; id = procs_[id - 1].group_next.load()) {
      complete(procs_[id - 1].group_latest_xid);
      clear(id - 1, procs_[id - 1].group_latest_xid);
    }
    transam_.proc_array_lock().release(me, LockMode::kExclusive);
    for (std::int32_t id = first; id != me.id; id = next) {  // the leader is last in the list
      next = procs_[id - 1].group_next.load();
      me.waiter(id).wake();
    }
  }

  Transam transam_;
  ProcTable procs_;
  bool group_clear_;
};

}  // namespace procarray
