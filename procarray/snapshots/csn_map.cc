#include "procarray/snapshots/csn_map.h"

#include <bit>
#include <stdexcept>

namespace procarray {
namespace {

std::size_t most_running(const Config& config) {
  const std::size_t subxids = config.max_running_subxids > 0
                                  ? config.max_running_subxids
                                  : std::size_t{1} * config.max_connections * config.max_subxids;
  return config.max_connections + subxids;
}

std::size_t ring_size(const Config& config) {
  if (config.ring_slots > 0) return config.ring_slots;
  return std::bit_ceil(std::max<std::size_t>(8 * most_running(config), 1024));
}

// A snapshot needs the xids that were running, and one for each backend that was about to claim.
// No more than half of all xids can be compared with each other.
std::size_t spill_capacity(const Config& config) {
  const std::size_t for_one = std::min<std::size_t>(most_running(config), INT32_MAX);
  const std::size_t snapshots = std::size_t{kSnapshotKinds} * config.max_connections;
  return std::min<std::size_t>(snapshots * (for_one + config.max_connections), INT32_MAX);
}

}  // namespace

bool LiveSnapshots::need(Stamp slot) const {
  if (is_earlier(csn, slot.csn)) return true;
  // Of the snapshots taken before it finished, the last has the highest xmax.
  const auto after = std::partition_point(
      older.begin(), older.end(), [&](Stamp each) { return is_earlier(each.csn, slot.csn); });
  return after != older.begin() && normal_precedes(slot.xid, after[-1].xid);
}

CsnMap::CsnMap(const Parts& parts)
    : waits_(parts.add_counter("csn_waits")),
      spill_searches_(parts.add_counter("csn_spill_searches")),
      mask_(ring_size(parts.config) - 1),
      spill_capacity_(spill_capacity(parts.config)),
      ring_(parts.arena.allocate<std::atomic<Stamp>>(slots(), {"csn ring"})),
      previous_(parts.arena.allocate<TransactionId>(parts.config.max_subxids > 0 ? slots() : 0,
                                                    {"csn subxid chain"})),
      held_(parts.arena.allocate<Stamp>(slots(), {"csn held slots"})),
      spill_(parts.arena.allocate<Spill>(
          1, {"csn spill", {{"bound", 0}, {"lock", offsetof(Spill, lock)}}})) {
  parts.arena.expect_sparse(spill_capacity_ * sizeof(Stamp));
}

void CsnMap::initialize() {
  spilled_ = std::make_unique<Segment>(spill_capacity_ * sizeof(Stamp), Segment::Backing::kSparse,
                                       Label{"csn spilled slots"}, sizeof(Stamp));
}

TransactionId CsnMap::next_free(TransactionId xid) const {
  // The special xids are passed over, so one lap of xids may miss three slots.
  for (std::size_t tried = 0; tried < 2 * slots(); ++tried, xid = xid_after(xid)) {
    if (slot_of(xid).load(std::memory_order_relaxed) == Stamp{}) return xid;
  }
  return kInvalidXid;
}

PROCARRAY_HOT Stamp CsnMap::wait_for_stamp(Process& me, TransactionId xid) const {
  ++me.counters.of_designs[waits_];
  for (SpinDelay delay;;) {
    delay.wait();
    const Stamp slot = slot_of(xid).load(std::memory_order_acquire);
    if (slot != Stamp{Stamp::kCommitting, xid}) return slot;
  }
}

PROCARRAY_HOT bool CsnMap::spill_says(Process& me, TransactionId xid, std::uint32_t csn) const {
  ++me.counters.of_designs[spill_searches_];
  const LWLockGuard guard(spill_->lock, me, LockMode::kShared);
  const std::span<Stamp> all = spilled();
  const auto found = std::ranges::lower_bound(all, xid, {}, &Stamp::xid);
  return found != all.end() && found->xid == xid && is_earlier(csn, found->csn);
}

PROCARRAY_HOT std::size_t CsnMap::sweep(Process& me, const LiveSnapshots& live,
                                        TransactionId next_xid) {
  std::size_t running = 0;
  std::size_t held = 0;
  for (std::atomic<Stamp>& place : std::span(ring_, slots())) {
    const Stamp slot = place.load(std::memory_order_acquire);
    if (!slot.is_finished()) {
      running += slot.xid != kInvalidXid && normal_precedes(slot.xid, next_xid);
    } else if (!live.need(slot)) {
      place.store({}, std::memory_order_release);
    } else if (!is_earlier(live.csn, slot.csn)) {
      held_[held++] = slot;
    }
  }
  const std::span<Stamp> leaving(held_, running + held > slots() / 2 ? held : 0);
  if (!leaving.empty() || !spilled().empty()) renew_spill(me, live, leaving);
  for (const Stamp slot : leaving) slot_of(slot.xid).store({}, std::memory_order_release);
  return running;
}

void CsnMap::renew_spill(Process& me, const LiveSnapshots& live, std::span<const Stamp> newcomers) {
  const LWLockGuard guard(spill_->lock, me, LockMode::kExclusive);
  Stamp* const first = spilled().data();
  Stamp* end =
      std::remove_if(first, first + spill_->count, [&](Stamp slot) { return !live.need(slot); });
  if (end - first + newcomers.size() > spill_capacity_)
    throw std::runtime_error("more subxids were running than max_running_subxids; raise it");
  for (const Stamp slot : newcomers) *end++ = slot;
  spill_->count = end - first;
  if (!newcomers.empty()) std::ranges::sort(spilled(), {}, &Stamp::xid);
  const Stamp* const newest =
      std::max_element(first, end, [](Stamp a, Stamp b) { return normal_precedes(a.xid, b.xid); });
  store_release(spill_->bound, newest == end ? kInvalidXid : newest->xid);
}

}  // namespace procarray
