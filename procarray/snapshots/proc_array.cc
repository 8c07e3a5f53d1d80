#include "procarray/snapshots/proc_array.h"

namespace procarray {
namespace {

// Passes every call to the design inside it, so its own layout is never used.
class Forwarder final : public ProcArray {
 public:
  Forwarder(const Parts& parts, const Transam& transam, std::unique_ptr<SnapshotDesign> inner)
      : ProcArray(parts, transam), inner_(std::move(inner)) {}

  void initialize() override {
    transam_.initialize();
    inner_->initialize();
  }
  SnapshotDesign& design() override { return *inner_; }

  void add(Process& me) override { inner_->add(me); }
  void remove(Process& me) override { inner_->remove(me); }
  TransactionId assign_xid(Process& me, TransactionId latest) override {
    return inner_->assign_xid(me, latest);
  }
  void end_transaction(Process& me, TransactionId latest) override {
    inner_->end_transaction(me, latest);
  }
  void set_status_flags(Process& me, std::uint8_t flags) override {
    inner_->set_status_flags(me, flags);
  }
  void take_snapshot(Process& me, Snapshot& into) override { inner_->take_snapshot(me, into); }
  void release_snapshots(Process& me) override { inner_->release_snapshots(me); }
  bool in_snapshot(Process& me, const Snapshot& snapshot, TransactionId xid) override {
    return inner_->in_snapshot(me, snapshot, xid);
  }
  bool is_in_progress(Process& me, TransactionId xid) override {
    return inner_->is_in_progress(me, xid);
  }
  bool has_exact_xmin() const override { return inner_->has_exact_xmin(); }
  TransactionId oldest_xmin(Process& me) override { return inner_->oldest_xmin(me); }
  bool renumbers_higher_slots() const override { return inner_->renumbers_higher_slots(); }
  std::uint64_t xids_per_period() const override { return inner_->xids_per_period(); }

 private:
  void insert(int /*procno*/) override {}
  void erase(int /*procno*/) override {}
  void scan(const Process& /*me*/, Snapshot& /*snapshot*/) override {}

  std::unique_ptr<SnapshotDesign> inner_;
};

}  // namespace

ProcArray::ProcArray(const Parts& parts, const Transam& transam)
    : ScanningProcArray(parts, transam) {
  if (transam.operator->() == nullptr) return;
  shared_ =
      &view_.emplace(Shared{lock(), transam.xid_gen_lock(), transam->next_xid, transam->next_check,
                            transam->latest_completed_xid, transam->completion_count,
                            transam->num_procs, transam->group_first});
}

void ProcArray::initialize() {
  transam_.initialize();
  ScanningProcArray::initialize();
}

TransactionId ProcArray::assign_xid(Process& me, TransactionId latest) {
  return assign_chosen_xid(me, latest,
                           [&](TransactionId next) { return choose_xid(next, latest); });
}

void ProcArray::end_transaction(Process& me, TransactionId latest) {
  if (latest == kInvalidXid) return ScanningProcArray::end_transaction(me, latest);
  release_snapshots(me);
  clearer_.end(me, latest, [this](int procno, TransactionId its_latest) {
    record_completion(procs_[procno].xid, its_latest);
    clear_xid(procno);
  });
}

std::unique_ptr<ProcArray> in_proc_array(const Parts& parts, const Transam& transam,
                                         std::unique_ptr<SnapshotDesign> design) {
  Arena no_memory;  // for the layout that is never used
  return std::make_unique<Forwarder>(Parts{no_memory, parts.config, parts.procs}, transam,
                                     std::move(design));
}

}  // namespace procarray
