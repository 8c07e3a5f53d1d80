#pragma once

#include <memory>

#include "procarray/shm/proc.h"

namespace procarray {

// pg_subtrans: each subtransaction's parent. It is a sparse array over all xids, so every look-up
// is a hit in memory, where PostgreSQL's small cache may have to read a file.
class Subtrans {
 public:
  explicit Subtrans(const Parts& parts);
  void initialize();

  void set_parent(Process& me, TransactionId xid, TransactionId parent) const;
  // The top-level transaction of an xid that is not older than the oldest xmin.
  TransactionId topmost(Process& me, TransactionId xid) const;
  // Forgets old entries, which frees their memory and leaves them blank for the next lap.
  void truncate(Process& me, TransactionId oldest_xmin) const;

 private:
  struct Shared {
    PaddedLWLock lock;  // taken last of all
    TransactionId first_kept;
  };

  TransactionId& parent_of(TransactionId xid) const;

  bool needed_;
  TransactionId first_xid_;
  Shared* shared_;
  std::unique_ptr<Segment> parents_;
};

}  // namespace procarray
