#pragma once

// The protocol that every ProcArray design shares. A design supplies a layout and a scan.
//
// Invariants:
// 1. No transaction ends while a snapshot is being built: ending one takes ProcArrayLock
//    exclusively. So whoever sees a commit also sees every commit that it saw.
// 2. An xid is published before XidGenLock is released. So every xid up to latestCompletedXid is
//    either in the array or finished.
// 3. A backend publishes its xmin before it releases ProcArrayLock, so oldest_xmin() cannot
//    pass it.
//
// Lock order: ProcArrayLock, XidGenLock, the subtransaction log.

#include <atomic>
#include <cstdint>

#include "procarray/shm/proc.h"
#include "procarray/snapshots/snapshot.h"
#include "procarray/snapshots/subtrans.h"

namespace procarray {

inline constexpr std::uint8_t kInVacuum = 0x02;
inline constexpr std::uint8_t kInLogicalDecoding = 0x10;
inline constexpr std::uint8_t kSkippedBySnapshots = kInVacuum | kInLogicalDecoding;

class ProcArray {
 public:
  explicit ProcArray(const Parts& parts);
  virtual ~ProcArray() = default;
  virtual void initialize();

  void add(Process& me);
  void remove(Process& me);
  int size() const { return load_relaxed(shared_->num_procs); }
  // Whether it is sorted by slot, and add() writes to the PGPROC of every backend in a higher one.
  virtual bool renumbers_higher_slots() const { return false; }
  // How many xids it takes to meet each of the design's recurring costs.
  virtual std::uint64_t xids_per_period() const { return 1; }

  // `latest` is the newest xid of this transaction. If there is one, the new xid is a subxid.
  TransactionId assign_xid(Process& me, TransactionId latest);
  // Commit and abort are the same here: which it was is the commit log's business.
  void end_transaction(Process& me, TransactionId latest);
  void set_status_flags(Process& me, std::uint8_t flags);

  // GetSnapshotData. The snapshot is live until release_snapshots().
  virtual void take_snapshot(Process& me, Snapshot& snapshot);
  virtual void release_snapshots(Process& me);
  // XidInMVCCSnapshot: whether another backend's xid counts as still running.
  virtual bool in_snapshot(Process& me, const Snapshot& snapshot, TransactionId xid);
  virtual TransactionId oldest_xmin(Process& me);

  LWLock& lock() const { return locks_[1]; }
  // The waiter id of the last backend to join a group clear, for a test to wait on.
  int group_head() const { return shared_->group_first.load(); }

 protected:
  struct Shared {
    TransactionId next_xid;    // under XidGenLock
    TransactionId next_check;  // likewise
    TransactionId latest_completed_xid;
    std::uint64_t completion_count;
    alignas(2 * kCacheLine) std::int32_t num_procs;
    std::atomic<std::int32_t> group_first;
  };

  // Both run with both locks held exclusively, before size() changes.
  virtual void insert(int procno) = 0;
  virtual void erase(int procno) = 0;
  // Copies a PGPROC's xid, subxid status and flags to wherever scan() reads them.
  virtual void mirror(int /*procno*/) {}
  // Fills the snapshot, whose xmax is set, under the shared lock. See SnapshotBuilder.
  virtual void scan(const Process& me, Snapshot& snapshot) = 0;
  virtual TransactionId& xmin_of(int procno) { return procs_[procno].xmin; }
  // Under XidGenLock: the xid to hand out, which is `next` or a later one.
  virtual TransactionId choose_xid(TransactionId next, TransactionId /*latest*/) { return next; }
  // Under ProcArrayLock: latestCompletedXid has moved, and the xid is about to be cleared.
  virtual void record_completion(TransactionId /*xid*/, TransactionId /*latest*/) {}

  LWLock& xid_gen_lock() const { return locks_[0]; }

  ProcTable procs_;
  LWLockArray locks_;
  Shared* shared_;

 private:
  void clear_xid(int procno, TransactionId latest);
  void group_clear_xid(Process& me, TransactionId latest);
  void check_xid_age(Process& me, TransactionId xid);

  Subtrans subtrans_;
  TransactionId first_xid_;
  std::uint32_t max_xid_age_;
  bool reuse_;
  bool group_clear_;
  bool vector_search_;
};

// The running state of one scan. It lives in registers, and reaches the snapshot in finish().
struct SnapshotBuilder {
  SnapshotBuilder(const Process& me, Snapshot& target)
      : snapshot(target),
        xip(target.xip.get()),
        xmax(target.xmax),
        xmin(normal_precedes(me.proc->xid, xmax) ? older(xmax, me.proc->xid) : xmax) {}

  void add(TransactionId xid) {
    if (normal_precedes(xid, xmin)) xmin = xid;
    xip[count++] = xid;
  }

  // From 9.2 to 13 a server reads the address of xip[] anew for each xid.
  void add_through_snapshot(TransactionId xid) {
    asm volatile("" : "+m"(snapshot.xip));
    xip = snapshot.xip.get();
    add(xid);
  }

  // `proc` is only called, and the PGPROC only touched, if there are subxids.
  template <typename GetProc>
  void add_subxids(const XidCacheStatus& status, GetProc proc) {
    if (overflowed) return;
    if (load_relaxed(status.overflowed)) [[unlikely]] {
      overflowed = true;
    } else if (const int subxids = load_acquire(status.count); subxids > 0) [[unlikely]] {
      __builtin_memcpy(&snapshot.subxip[subcount], proc().subxids, subxids * sizeof(TransactionId));
      subcount += subxids;
    }
  }

  void finish() const {
    snapshot.xmin = xmin;
    snapshot.xcnt = count;
    snapshot.subxcnt = subcount;
    snapshot.suboverflowed = overflowed;
  }

  Snapshot& snapshot;
  TransactionId* xip;
  TransactionId xmax;
  TransactionId xmin;
  std::size_t count = 0;
  std::size_t subcount = 0;
  bool overflowed = false;
};

}  // namespace procarray
