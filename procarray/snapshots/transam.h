#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "procarray/snapshots/xid.h"

namespace procarray {

// PostgreSQL's global counters of transactions, and the two locks that guard them. A snapshot
// design uses as much of this as it wants. Copies refer to the same memory.
//
// Lock order: ProcArrayLock, XidGenLock, the subtransaction log.
class Transam {
 public:
  struct Variables {
    TransactionId next_xid;                                         // under XidGenLock
    TransactionId next_check;                                       // likewise; see XidAllocator
    TransactionId latest_completed_xid;                             // under ProcArrayLock
    std::uint64_t completion_count;                                 // likewise
    alignas(2 * kCacheLine) std::int32_t num_procs;                 // written under both
    alignas(2 * kCacheLine) std::atomic<std::int32_t> group_first;  // see XidClearer
  };

  explicit Transam(const Parts& parts)
      : locks_(parts.arena, parts.config, 2, {.elements = {"XidGenLock", "ProcArrayLock"}}),
        variables_(parts.arena.allocate<Variables>(1, variables_label())),
        first_xid_(std::max(parts.config.first_xid, kFirstNormalXid)) {}

  void initialize() const {
    variables_->next_xid = variables_->next_check = first_xid_;
    variables_->latest_completed_xid = xid_before(first_xid_);
    variables_->completion_count = 1;
    xid_gen_lock().set_event(WaitEvent::kXidGen);
    proc_array_lock().set_event(WaitEvent::kProcArray);
  }

  Variables* operator->() const { return variables_; }
  LWLock& xid_gen_lock() const { return locks_[0]; }
  LWLock& proc_array_lock() const { return locks_[1]; }
  int num_procs() const { return load_relaxed(variables_->num_procs); }

  // With both locks held exclusively, runs `change` and then adds to num_procs().
  template <typename Change>
  void add_to_procs(Process& me, int count, Change change) const {
    const LWLockGuard array_guard(proc_array_lock(), me, LockMode::kExclusive);
    const LWLockGuard xid_guard(xid_gen_lock(), me, LockMode::kExclusive);
    change();
    store_relaxed(variables_->num_procs, num_procs() + count);
  }

 private:
  // In a server these are three structs, each in lines of its own.
  static Label variables_label() {
    return {"TransamVariables",
            {{"nextXid", 0},
             {"latestCompletedXid", offsetof(Variables, latest_completed_xid)},
             {"xactCompletionCount", offsetof(Variables, completion_count)},
             {"numProcs", offsetof(Variables, num_procs)},
             {"procArrayGroupFirst", offsetof(Variables, group_first)}}};
  }

  LWLockArray locks_;
  Variables* variables_;
  TransactionId first_xid_;
};

}  // namespace procarray
