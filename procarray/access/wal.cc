#include "procarray/access/wal.h"

#include <mutex>

namespace procarray {

Wal::Wal(const Parts& parts)
    : lock_count_(parts.config.wal_insert_locks),
      locks_(parts.arena, parts.config, lock_count_, {"WALInsertLock"}),
      shared_(parts.arena.allocate<Shared>(1, {"XLogCtl",
                                               {{"insertpos_lck", 0},
                                                {"CurrBytePos", offsetof(Shared, position)},
                                                {"logFlushResult", offsetof(Shared, flushed)}}})),
      buffer_(parts.arena.allocate<std::uint64_t>(kBufferWords, {"WAL buffer"})) {}

PROCARRAY_HOT Lsn Wal::insert(Process& me, int& lock, std::size_t bytes) const {
  ++me.counters.wal_records;
  lock %= lock_count_;
  LWLock& held = locks_[lock];
  const std::uint64_t waits = me.counters.lock_waits;
  const LWLockGuard guard(held, me, LockMode::kExclusive);
  if (me.counters.lock_waits != waits) ++lock;
  Lsn start = 0;
  {
    const std::lock_guard position_guard(shared_->insertpos_lck);
    start = shared_->position;
    shared_->position += bytes;
  }
  const Lsn end = start + bytes;
  for (Lsn word = start / 8; word < end / 8; ++word)
    store_relaxed(buffer_[word % kBufferWords], start);
  if (start / kFlushAfter != end / kFlushAfter) store_relaxed(shared_->flushed, end);
  return end;
}

}  // namespace procarray
