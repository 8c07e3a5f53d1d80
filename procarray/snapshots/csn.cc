// Commit sequence numbers. A snapshot is one word, read without a lock: the count of finished
// transactions and the newest finished xid. A visibility test looks the xid up in a ring that
// says when each one finished.
//
// Invariants:
// 1. A transaction's slots are stamped before the word moves past it, and its PGPROC is cleared
//    after. So a reader never meets a half-committed transaction, and never waits.
// 2. A slot is reused only when no live snapshot counts its xid as running. So an xid that has
//    lost its slot finished before every live snapshot. An xid whose slot is still needed is
//    skipped, which keeps the ring bounded however old a transaction gets.
// 3. A snapshot is advertised, and then the word and the xmin hint are read again. A survey reads
//    them first, and then the advertisements. So a snapshot that a survey misses is no older than
//    that survey.
// 4. The xmin hint only rises, and is never above an xid that a later word counts as running.

#include <algorithm>
#include <bit>
#include <memory>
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

class CsnArray final : public ProcArray {
 public:
  explicit CsnArray(const Parts& parts)
      : ProcArray(parts),
        mask_(ring_size(parts.config) - 1),
        clock_(parts.arena.allocate<Clock>()),
        survey_(parts.arena.allocate<Survey>()),
        surveyed_(parts.arena.allocate<Stamp>(procs_.capacity() * kSnapshotKinds)),
        adverts_(parts.arena.allocate<Advert>(procs_.capacity())),
        ring_(parts.arena.allocate<std::atomic<Stamp>>(mask_ + 1)),
        previous_(parts.arena.allocate<TransactionId>(parts.config.max_subxids ? mask_ + 1 : 0)) {}

  void initialize() override {
    ProcArray::initialize();
    // Starting level with the xids lets a run that begins near their wraparound cross both.
    clock_->word.store({shared_->next_xid, shared_->latest_completed_xid});
    clock_->xmin_hint.store(shared_->next_xid);
  }

  std::uint64_t xids_per_period() const override { return mask_ + 1; }  // one survey

  PROCARRAY_HOT void take_snapshot(Process& me, Snapshot& snapshot) override {
    ++me.counters.snapshots;
    Advert& advert = adverts_[me.procno];
    const bool first = advert.xmin == kInvalidXid;
    TransactionId xmin = kInvalidXid;
    Stamp word{};
    do {
      xmin = clock_->xmin_hint.load();
      word = clock_->word.load();
      if (first) store_relaxed(advert.xmin, xmin);
      advert.snapshots[static_cast<int>(snapshot.kind)].store(word);
    } while (clock_->word.load() != word || clock_->xmin_hint.load() != xmin);
    snapshot.xmin = xmin;
    snapshot.xmax = xid_after(word.xid);
    snapshot.csn = word.csn;
  }

  void release_snapshots(Process& me) override {
    Advert& advert = adverts_[me.procno];
    for (auto& snapshot : advert.snapshots) snapshot.store(kNoSnapshot, std::memory_order_release);
    store_release(advert.xmin, kInvalidXid);
  }

  PROCARRAY_HOT bool in_snapshot(Process& /*me*/, const Snapshot& snapshot,
                                 TransactionId xid) override {
    if (precedes(xid, snapshot.xmin)) return false;
    if (!precedes(xid, snapshot.xmax)) return true;
    const Stamp slot = ring_[xid & mask_].load(std::memory_order_acquire);
    return slot.xid == xid && (slot.csn == kStillRunning || is_earlier(snapshot.csn, slot.csn));
  }

  TransactionId oldest_xmin(Process& me) override {
    const LWLockGuard guard(xid_gen_lock(), me, LockMode::kExclusive);
    TransactionId oldest = raise_xmin_hint();
    for (int procno = 0; procno < procs_.capacity(); ++procno) {
      if (is_vacuum(procno)) continue;
      // Reading an advertisement first orders us after the xmin that was stored before it.
      for (const auto& snapshot : adverts_[procno].snapshots) snapshot.load();
      oldest = older(oldest, load_acquire(adverts_[procno].xmin));
    }
    return oldest;
  }

 private:
  struct Clock {
    std::atomic<Stamp> word;               // written under ProcArrayLock
    std::atomic<TransactionId> xmin_hint;  // written under XidGenLock
  };
  struct alignas(kCacheLine) Advert {
    std::atomic<Stamp> snapshots[kSnapshotKinds];
    TransactionId xmin;
  };
  // Which snapshots were live, oldest first in surveyed_. Renewed once a lap, under XidGenLock.
  struct Survey {
    std::uint32_t csn;
    std::size_t snapshots;
    std::size_t slots_until_next;
  };

  // Nothing lists the backends, so joining and leaving cost the same at any size.
  void insert(int /*procno*/) override {}
  void erase(int /*procno*/) override {}
  void scan(const Process& /*me*/, Snapshot& /*snapshot*/) override {}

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

  PROCARRAY_HOT void survey_snapshots() {
    raise_xmin_hint();
    *survey_ = {clock_->word.load().csn, 0, mask_ + 1};
    for (int procno = 0; procno < procs_.capacity(); ++procno) {
      for (const auto& advert : adverts_[procno].snapshots) {
        const Stamp snapshot = advert.load();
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

  TransactionId choose_xid(TransactionId next, TransactionId latest) override {
    // Two laps hold a whole lap after a fresh survey.
    for (std::size_t tried = 0; tried <= 2 * (mask_ + 1); ++tried, next = xid_after(next)) {
      if (survey_->slots_until_next == 0) survey_snapshots();
      --survey_->slots_until_next;
      std::atomic<Stamp>& slot = ring_[next & mask_];
      if (is_needed(slot.load(std::memory_order_acquire))) continue;
      if (latest != kInvalidXid) previous_[next & mask_] = latest;
      slot.store({kStillRunning, next}, std::memory_order_release);
      return next;
    }
    throw std::runtime_error("live snapshots need all " + std::to_string(mask_ + 1) +
                             " slots of the csn map; raise max_connections to enlarge it");
  }

  void record_completion(TransactionId xid, TransactionId latest) override {
    std::uint32_t csn = clock_->word.load(std::memory_order_relaxed).csn + 1;
    if (csn == kStillRunning) ++csn;
    for (TransactionId member = latest; member != kInvalidXid;) {
      const TransactionId previous = member == xid ? kInvalidXid : previous_[member & mask_];
      ring_[member & mask_].store({csn, member}, std::memory_order_release);
      member = previous;
    }
    clock_->word.store({csn, shared_->latest_completed_xid}, std::memory_order_release);
  }

  std::size_t mask_;
  Clock* clock_;
  Survey* survey_;
  Stamp* surveyed_;
  Advert* adverts_;
  std::atomic<Stamp>* ring_;
  TransactionId* previous_;  // chains a transaction's xids, newest first
};

}  // namespace

std::unique_ptr<ProcArray> make_csn(const Parts& parts) {
  return std::make_unique<CsnArray>(parts);
}

}  // namespace procarray
