#pragma once

#include <memory>
#include <optional>

#include "procarray/snapshots/scanning.h"

namespace procarray {

// The type by which the public headers hold a snapshot design. It exists for other people's
// programs, which may call it and derive from it. Our own designs know nothing of it: each is a
// SnapshotDesign that make_snapshot_design() puts inside one, and Backend calls that directly.
class ProcArray : public ScanningProcArray {
 public:
  ProcArray(const Parts& parts, const Transam& transam);
  explicit ProcArray(const Parts& parts) : ProcArray(parts, Transam(parts)) {}
  void initialize() override;
  TransactionId assign_xid(Process& me, TransactionId latest) override;
  void end_transaction(Process& me, TransactionId latest) override;

  virtual SnapshotDesign& design() { return *this; }
  LWLock& lock() const { return transam_.proc_array_lock(); }
  // The waiter id of the last backend to join a group clear, for a test to wait on.
  int group_head() const { return transam_->group_first.load(); }

 protected:
  // The contents of Transam. Null while the arena only adds up sizes.
  struct Shared {
    LWLock &proc_array_lock, &xid_gen_lock;
    TransactionId &next_xid, &next_check, &latest_completed_xid;
    std::uint64_t& completion_count;
    std::int32_t& num_procs;
    std::atomic<std::int32_t>& group_first;
  };
  Shared* shared_ = nullptr;

  // Under XidGenLock: the xid to hand out, which is `next` or a later one.
  virtual TransactionId choose_xid(TransactionId next, TransactionId /*latest*/) { return next; }
  // Under ProcArrayLock: latestCompletedXid has moved, and the xid is about to be cleared.
  virtual void record_completion(TransactionId /*xid*/, TransactionId /*latest*/) {}

 private:
  std::optional<Shared> view_;
};

std::unique_ptr<ProcArray> in_proc_array(const Parts& parts, const Transam& transam,
                                         std::unique_ptr<SnapshotDesign> design);

// For Design::make.
template <typename Class>
std::unique_ptr<ProcArray> make_snapshot_design(const Parts& parts) {
  const Transam transam(parts);
  return in_proc_array(parts, transam, std::make_unique<Class>(parts, transam));
}

}  // namespace procarray
