#include "procarray/snapshots/subtrans.h"

#include <algorithm>
#include <bit>

#include "procarray/snapshots/xid.h"

namespace procarray {
namespace {

constexpr int kXidsPerPage = 2048;
constexpr TransactionId kXidsPerFile = 32 * kXidsPerPage;  // a server removes whole files

int buffers_for(const Config& config) {
  if (config.ring_slots > 0) return 2;
  if (config.subtransaction_buffers > 0) return config.subtransaction_buffers;
  return std::clamp(config.nbuffers / 512 / Slru::kBankSize * Slru::kBankSize, 16, 1024);
}

int page_bits_for(const Config& config) {
  return std::countr_zero<unsigned>(config.ring_slots > 0 ? std::max(config.ring_slots / 2, 2)
                                                          : kXidsPerPage);
}

Slru::Shape shape_for(const Config& config) {
  const int buffers = config.max_subxids > 0 ? buffers_for(config) : 0;
  return {buffers, config.slru_has_banks ? std::max(buffers / Slru::kBankSize, 1) : 1,
          sizeof(TransactionId) << page_bits_for(config), 1U << (32 - page_bits_for(config))};
}

}  // namespace

Subtrans::Subtrans(const Parts& parts)
    : needed_(parts.config.max_subxids > 0),
      first_xid_(std::max(parts.config.first_xid, kFirstNormalXid)),
      page_bits_(page_bits_for(parts.config)),
      truncation_(parts.arena.allocate<Truncation>(1, {"pg_subtrans truncation"})),
      slru_(parts, shape_for(parts.config)) {}

void Subtrans::initialize() {
  truncation_->first_kept = first_xid_ / kXidsPerFile * kXidsPerFile;
  slru_.initialize(first_xid_ >> page_bits_);
}

PROCARRAY_HOT void Subtrans::set_parent(Process& me, TransactionId xid,
                                        TransactionId parent) const {
  slru_.change(me, xid >> page_bits_, [&](std::byte* page) {
    reinterpret_cast<TransactionId*>(page)[place_of(xid)] = parent;
  });
}

PROCARRAY_HOT TransactionId Subtrans::topmost(Process& me, TransactionId xid,
                                              TransactionId xmin) const {
  while (!precedes(xid, xmin)) {
    ++me.counters.subtrans_lookups;
    TransactionId parent = kInvalidXid;
    slru_.read(me, xid >> page_bits_, [&](const std::byte* page) {
      parent = reinterpret_cast<const TransactionId*>(page)[place_of(xid)];
    });
    if (parent == kInvalidXid) break;
    xid = parent;
  }
  return xid;
}

void Subtrans::truncate(Process& me, TransactionId oldest_xmin) const {
  if (!needed_) return;
  const LWLockGuard guard(truncation_->lock, me, LockMode::kExclusive);
  for (TransactionId& first = truncation_->first_kept;
       normal_precedes(first + kXidsPerFile, oldest_xmin); first += kXidsPerFile) {
    slru_.truncate(me, first >> page_bits_, kXidsPerFile >> page_bits_);
  }
}

}  // namespace procarray
