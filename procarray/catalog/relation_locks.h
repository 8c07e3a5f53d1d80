#pragma once

// Locks on relations, in two strengths: weak ones (a query's) conflict only with strong ones (a
// drop's). This class is the shared lock table, and by itself the design of 9.1. Other designs
// keep weak locks elsewhere. Nothing detects a deadlock.
//
// Lock order: a design's own locks, one backend's fast-path lock, one partition of the table.

#include <cstdint>

#include "procarray/design.h"
#include "procarray/shm/hash_table.h"
#include "procarray/shm/proc.h"

namespace procarray {

class RelationLocks {
 public:
  explicit RelationLocks(const Parts& parts);
  virtual ~RelationLocks() = default;
  void initialize() { table_.initialize(); }

  // A backend takes a weak lock once per relation. It may take a strong one again, and on top of
  // its own weak one, if it says so.
  virtual void lock_weak(Process& me, Oid relation);
  virtual void unlock_weak(Process& me, Oid relation);
  virtual void lock_strong(Process& me, Oid relation, bool holds_weak);
  virtual void unlock_strong(Process& me, Oid relation);

  // Lets a test wait for a backend to block, instead of sleeping.
  bool has_waiters(Process& me, Oid relation);

 protected:
  // Records a weak lock that has already been granted elsewhere.
  void adopt_weak(Process& me, Oid relation);

 private:
  static constexpr int kPartitions = 16;

  struct Lock {
    std::int32_t requests;  // granted or waiting; the entry lives as long as there are any
    std::int32_t weak;
    std::int32_t strong;
    std::int32_t strong_owner;
    std::int32_t strong_waiting;
    std::int32_t first_waiter;
  };

  static std::uint32_t hash(Oid relation) { return hash_words(kDatabase, relation); }
  LWLock& partition(Oid relation) const { return partitions_[hash(relation) % kPartitions]; }
  Lock& request(Oid relation);
  // Sleeps, without the partition lock, until somebody releases this lock.
  void wait(Process& me, Oid relation, Lock& lock);
  void release(Process& me, Oid relation, std::int32_t Lock::*count);

  HashTable<Oid, Lock> table_;
  LWLockArray partitions_;
};

}  // namespace procarray
