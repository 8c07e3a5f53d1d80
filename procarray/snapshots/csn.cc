// Commit sequence numbers (csns). A snapshot is a copy of one shared word, taken without a lock:
// the count of finished transactions, and the newest finished xid. A visibility test looks the xid
// up in a ring of slots, which says at which csn each one finished.
//
// A transaction's slots are stamped before the word moves past it. Otherwise:
//   W moves the word to csn 11.
//   R takes a snapshot at 11, finds W's slot still running, and does not see W's rows.
//   W stamps the slot with 11. The same snapshot now sees them.
//
// A slot is reused only when no live snapshot counts its xid as running. So an xid that has lost
// its slot finished before every live snapshot. An xid whose slot is still needed is skipped, which
// keeps the ring bounded however old a transaction gets. To know which are needed, whoever assigns
// an xid surveys every backend's published snapshots, once per pass round the ring.
//
// A backend publishes its snapshot, reads the word again, and retries if it has moved. Otherwise:
//   R reads csn 10.
//   W commits at 11.
//   A survey finds no snapshot older than 11, and W's slot is reused.
//   R publishes 10, finds no slot for W, and so sees W's rows.
// The survey reads the word first, and the published snapshots after it. Those two loads, R's store
// and R's second load must all be seq_cst. With release and acquire, R's load could pass its store.
//
// The xmin hint only rises, and is never above an xid that a later word counts as running. It is
// published and read again with the word, or else oldest_xmin() could pass it in the same way.

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <string>

#include "procarray/snapshots/proc_array.h"

namespace procarray {
namespace {

constexpr std::uint32_t kStillRunning = 0;

// The word, with the newest finished xid; and a slot, with its own xid.
struct alignas(8) Stamp {
  std::uint32_t csn;
  TransactionId xid;
  bool operator==(const Stamp&) const = default;
};
static_assert(std::atomic<Stamp>::is_always_lock_free);

constexpr Stamp kNoSnapshot{};

// Csns wrap around too, more slowly than xids, whose age limit therefore covers them.
bool is_earlier(std::uint32_t a, std::uint32_t b) { return static_cast<std::int32_t>(a - b) < 0; }

std::size_t ring_size(const Config& config) {
  const std::size_t subxids = config.max_running_subxids > 0
                                  ? config.max_running_subxids
                                  : std::size_t{1} * config.max_connections * config.max_subxids;
  return std::bit_ceil(std::max<std::size_t>(8 * (config.max_connections + subxids), 1024));
}

class CommitSequenceNumbers final : public SnapshotDesign {
 public:
  CommitSequenceNumbers(const Parts& parts, const Transam& transam)
      : procs_(parts.procs),
        transam_(transam),
        allocator_(parts.config, transam),
        clearer_(parts, transam),
        surveys_(parts.add_counter("csn_surveys")),
        mask_(ring_size(parts.config) - 1),
        clock_(parts.arena.allocate<Clock>(
            1, {"csn clock", {{"word", 0}, {"xmin_hint", sizeof(Stamp)}}})),
        survey_(parts.arena.allocate<Survey>(1, {"csn survey"})),
        surveyed_(
            parts.arena.allocate<Stamp>(procs_.capacity() * kSnapshotKinds, {"csn surveyed"})),
        published_(parts.arena.allocate<Published>(procs_.capacity(), {"csn published"})),
        ring_(parts.arena.allocate<std::atomic<Stamp>>(mask_ + 1, {"csn ring"})),
        previous_(parts.arena.allocate<TransactionId>(parts.config.max_subxids ? mask_ + 1 : 0,
                                                      {"csn subxid chain"})) {}

  void initialize() override {
    // Starting level with the xids lets a run that begins near their wraparound cross both.
    clock_->word.store({transam_->next_xid, transam_->latest_completed_xid});
    clock_->xmin_hint.store(transam_->next_xid);
  }

  std::uint64_t xids_per_period() const override { return mask_ + 1; }  // one survey

  // Nothing lists the backends, so joining and leaving cost the same at any size.
  void add(Process& me) override {
    transam_.add_to_procs(me, 1, [] {});
  }
  void remove(Process& me) override {
    transam_.add_to_procs(me, -1, [] {});
  }

  PROCARRAY_HOT TransactionId assign_xid(Process& me, TransactionId latest) override {
    return allocator_.assign(
        me, [&](TransactionId next) { return claim_slot(me, next, latest); },
        [&] { return oldest_xmin(me); });
  }

  PROCARRAY_HOT void end_transaction(Process& me, TransactionId latest) override {
    release_snapshots(me);
    if (latest != kInvalidXid)
      clearer_.end(me, latest, [this](int procno, TransactionId its_latest) {
        stamp(procs_[procno], its_latest);
      });
    if (me.proc->status_flags != 0) set_status_flags(me, 0);
  }

  void set_status_flags(Process& me, std::uint8_t flags) override {
    store_relaxed(me.proc->status_flags, flags);
  }

  PROCARRAY_HOT void take_snapshot(Process& me, Snapshot& snapshot) override {
    ++me.counters.snapshots;
    Published& published = published_[me.procno];
    const bool is_first = published.xmin == kInvalidXid;  // of the transaction's snapshots
    TransactionId xmin = kInvalidXid;
    Stamp word{};
    do {
      xmin = clock_->xmin_hint.load();
      word = clock_->word.load();
      if (is_first) store_relaxed(published.xmin, xmin);
      published.snapshots[static_cast<int>(snapshot.kind)].store(word);
    } while (clock_->word.load() != word || clock_->xmin_hint.load() != xmin);
    snapshot.xmin = xmin;
    snapshot.xmax = xid_after(word.xid);
    csn_of(snapshot) = word.csn;
  }

  void release_snapshots(Process& me) override {
    Published& published = published_[me.procno];
    for (auto& snapshot : published.snapshots)
      snapshot.store(kNoSnapshot, std::memory_order_release);
    store_release(published.xmin, kInvalidXid);
  }

  PROCARRAY_HOT bool in_snapshot(Process& /*me*/, const Snapshot& snapshot,
                                 TransactionId xid) override {
    if (precedes(xid, snapshot.xmin)) return false;
    if (!precedes(xid, snapshot.xmax)) return true;
    const Stamp slot = ring_[xid & mask_].load(std::memory_order_acquire);
    return slot.xid == xid && (slot.csn == kStillRunning || is_earlier(csn_of(snapshot), slot.csn));
  }

  // Against the word, like a snapshot: a slot is stamped a moment before its commit takes effect.
  bool is_in_progress(Process& /*me*/, TransactionId xid) override {
    const Stamp slot = ring_[xid & mask_].load(std::memory_order_acquire);
    return slot.xid == xid &&
           (slot.csn == kStillRunning || is_earlier(clock_->word.load().csn, slot.csn));
  }

  bool has_exact_xmin() const override { return false; }

  TransactionId oldest_xmin(Process& me) override {
    const LWLockGuard guard(transam_.xid_gen_lock(), me, LockMode::kExclusive);
    TransactionId oldest = raise_xmin_hint();
    for (int procno = 0; procno < procs_.capacity(); ++procno) {
      if (is_vacuum(procno)) continue;
      // Reading a published snapshot first orders us after the xmin that was stored before it.
      for (const auto& snapshot : published_[procno].snapshots) snapshot.load();
      oldest = older(oldest, load_acquire(published_[procno].xmin));
    }
    return oldest;
  }

 private:
  struct Clock {
    std::atomic<Stamp> word;               // written under ProcArrayLock
    std::atomic<TransactionId> xmin_hint;  // written under XidGenLock
  };
  struct alignas(kCacheLine) Published {
    std::atomic<Stamp> snapshots[kSnapshotKinds];
    TransactionId xmin;
  };
  // Which snapshots were live, oldest first in surveyed_. Renewed once a pass, under XidGenLock.
  struct Survey {
    std::uint32_t csn;
    std::size_t snapshots;
    std::size_t slots_until_next;
  };

  static std::uint32_t& csn_of(const Snapshot& snapshot) {
    return snapshot.design_state.as<std::uint32_t>();
  }

  bool is_vacuum(int procno) const {
    return (load_relaxed(procs_[procno].status_flags) & kSkippedBySnapshots) != 0;
  }

  TransactionId raise_xmin_hint() {
    TransactionId oldest = xid_after(clock_->word.load().xid);
    for (int procno = 0; procno < procs_.capacity(); ++procno) {
      if (!is_vacuum(procno)) oldest = older(oldest, load_acquire(procs_[procno].xid));
    }
    if (normal_precedes(clock_->xmin_hint.load(), oldest)) clock_->xmin_hint.store(oldest);
    return clock_->xmin_hint.load();
  }

  PROCARRAY_HOT void survey_snapshots(Process& me) {
    ++me.counters.of_designs[surveys_];
    raise_xmin_hint();
    *survey_ = {clock_->word.load().csn, 0, mask_ + 1};
    for (int procno = 0; procno < procs_.capacity(); ++procno) {
      for (const auto& published : published_[procno].snapshots) {
        const Stamp snapshot = published.load();
        if (snapshot != kNoSnapshot && is_earlier(snapshot.csn, survey_->csn)) {
          surveyed_[survey_->snapshots++] = snapshot;
        }
      }
    }
    std::sort(surveyed_, surveyed_ + survey_->snapshots,
              [](Stamp a, Stamp b) { return is_earlier(a.csn, b.csn); });
  }

  bool is_needed(Stamp slot) const {
    if (slot.xid == kInvalidXid) return false;
    if (slot.csn == kStillRunning || is_earlier(survey_->csn, slot.csn)) return true;
    // Of the snapshots taken before it finished, the last has the highest xmax.
    const Stamp* const after =
        std::partition_point(surveyed_, surveyed_ + survey_->snapshots,
                             [&](Stamp snapshot) { return is_earlier(snapshot.csn, slot.csn); });
    return after != surveyed_ && !normal_precedes(after[-1].xid, slot.xid);
  }

  // Under XidGenLock. Takes the first xid from `next` on whose slot is free.
  TransactionId claim_slot(Process& me, TransactionId next, TransactionId latest) {
    // Two passes hold a whole one after a fresh survey.
    for (std::size_t tried = 0; tried <= 2 * (mask_ + 1); ++tried, next = xid_after(next)) {
      if (survey_->slots_until_next == 0) survey_snapshots(me);
      --survey_->slots_until_next;
      std::atomic<Stamp>& slot = ring_[next & mask_];
      if (is_needed(slot.load(std::memory_order_acquire))) continue;
      if (latest != kInvalidXid) previous_[next & mask_] = latest;
      slot.store({kStillRunning, next}, std::memory_order_release);
      if (latest == kInvalidXid) store_relaxed(me.proc->xid, next);
      return next;
    }
    throw std::runtime_error("live snapshots need all " + std::to_string(mask_ + 1) +
                             " slots of the csn map; raise max_connections to enlarge it");
  }

  // Under ProcArrayLock. The PGPROC is cleared last, so that the xmin hint cannot pass an xid that
  // the word still counts as running.
  void stamp(PGPROC& proc, TransactionId latest) {
    const TransactionId xid = proc.xid;
    std::uint32_t csn = clock_->word.load(std::memory_order_relaxed).csn + 1;
    if (csn == kStillRunning) ++csn;
    for (TransactionId member = latest; member != kInvalidXid;) {
      const TransactionId previous = member == xid ? kInvalidXid : previous_[member & mask_];
      ring_[member & mask_].store({csn, member}, std::memory_order_release);
      member = previous;
    }
    clock_->word.store({csn, transam_->latest_completed_xid}, std::memory_order_release);
    store_release(proc.xid, kInvalidXid);
  }

  ProcTable procs_;
  Transam transam_;
  XidAllocator allocator_;
  XidClearer clearer_;
  std::size_t surveys_;  // a counter
  std::size_t mask_;
  Clock* clock_;
  Survey* survey_;
  Stamp* surveyed_;
  Published* published_;
  std::atomic<Stamp>* ring_;
  TransactionId* previous_;  // chains a transaction's xids, newest first
};

}  // namespace

Design<ProcArray> csn_design() {
  return {"csn",
          "copies one commit sequence number: no lock, no scan",
          make_snapshot_design<CommitSequenceNumbers>,
          {.options = {"group_clear"}}};
}

}  // namespace procarray
