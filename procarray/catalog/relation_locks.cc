#include "procarray/catalog/relation_locks.h"

#include <stdexcept>
#include <utility>

namespace procarray {

RelationLocks::RelationLocks(const Parts& parts)
    : table_(parts.arena, parts.config.max_locks, parts.config.hash_free_lists),
      partitions_(parts.arena, parts.config, kPartitions) {}

RelationLocks::Lock& RelationLocks::request(Oid relation) {
  Lock* lock = table_.find_or_insert(relation, hash(relation), {});
  if (lock == nullptr) throw std::runtime_error("the lock table is full; raise max_locks");
  ++lock->requests;
  return *lock;
}

void RelationLocks::wait(Process& me, Oid relation, Lock& lock) {
  Waiter& self = me.waiter(me.id);
  self.next = std::exchange(lock.first_waiter, me.id);
  self.state.store(Waiter::kQueued);
  partition(relation).release(me, LockMode::kExclusive);
  ++me.counters.lock_waits;
  self.sleep_until_woken();
  partition(relation).acquire(me, LockMode::kExclusive);
}

void RelationLocks::release(Process& me, Oid relation, std::int32_t Lock::*count) {
  std::int32_t waiter = 0;
  {
    const LWLockGuard guard(partition(relation), me, LockMode::kExclusive);
    Lock& lock = *table_.find(relation, hash(relation));
    --(lock.*count);
    if (lock.strong == 0) lock.strong_owner = 0;
    waiter = std::exchange(lock.first_waiter, 0);
    if (--lock.requests == 0) table_.erase(relation, hash(relation));
  }
  while (waiter != 0) me.waiter(std::exchange(waiter, me.waiter(waiter).next)).wake();
}

void RelationLocks::lock_weak(Process& me, Oid relation) {
  const LWLockGuard guard(partition(relation), me, LockMode::kExclusive);
  Lock& lock = request(relation);
  // Queueing behind a waiting strong request keeps that from starving.
  while (lock.strong_owner != me.id && lock.strong + lock.strong_waiting > 0) {
    wait(me, relation, lock);
  }
  ++lock.weak;
}

void RelationLocks::adopt_weak(Process& me, Oid relation) {
  const LWLockGuard guard(partition(relation), me, LockMode::kExclusive);
  ++request(relation).weak;
}

void RelationLocks::lock_strong(Process& me, Oid relation, bool holds_weak) {
  ++me.counters.strong_locks;
  const LWLockGuard guard(partition(relation), me, LockMode::kExclusive);
  Lock& lock = request(relation);
  ++lock.strong_waiting;
  while (lock.strong_owner != me.id && lock.strong + lock.weak > (holds_weak ? 1 : 0)) {
    wait(me, relation, lock);
  }
  --lock.strong_waiting;
  ++lock.strong;
  lock.strong_owner = me.id;
}

void RelationLocks::unlock_weak(Process& me, Oid relation) { release(me, relation, &Lock::weak); }

void RelationLocks::unlock_strong(Process& me, Oid relation) {
  release(me, relation, &Lock::strong);
}

bool RelationLocks::has_waiters(Process& me, Oid relation) {
  const LWLockGuard guard(partition(relation), me, LockMode::kShared);
  const Lock* lock = table_.find(relation, hash(relation));
  return lock != nullptr && lock->first_waiter != 0;
}

Design<RelationLocks> table_design() {
  return {"table", "every lock goes to the shared table", make_design<RelationLocks>};
}

}  // namespace procarray
