#pragma once

#include <cstdint>

#include "procarray/shm/proc.h"

namespace procarray {

using Lsn = std::uint64_t;

// Inserting into the WAL. Nothing is written out, so no commit waits for a disk: that is a server
// with synchronous_commit off.
//
// Lock order: one insertion lock, the position's spinlock. No other lock is taken under them.
class Wal {
 public:
  explicit Wal(const Parts& parts);
  void initialize() const { locks_.set_event(WaitEvent::kWALInsert); }

  // XLogInsertRecord. Returns the record's end. `lock` is the caller's own choice of insertion
  // lock, which changes whenever it had to wait.
  Lsn insert(Process& me, int& lock, std::size_t bytes) const;
  // As far as the WAL writer would have come.
  Lsn flushed() const { return load_relaxed(shared_->flushed); }

 private:
  static constexpr std::size_t kBufferWords = (4 << 20) / 8;  // wal_buffers, at 128 MB
  static constexpr Lsn kFlushAfter = 1 << 20;                 // wal_writer_flush_after

  struct Shared {
    Spinlock insertpos_lck;
    Lsn position;
    alignas(2 * kCacheLine) Lsn flushed;
  };

  int lock_count_;
  LWLockArray locks_;
  Shared* shared_;
  std::uint64_t* buffer_;
};

}  // namespace procarray
