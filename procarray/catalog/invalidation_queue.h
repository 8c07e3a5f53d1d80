#pragma once

// Shared invalidation: how a backend tells all others that catalog rows have changed.
//
// Invariant: a backend receives every message sent since it attached, in order, or else is told
// to reset, which stands for all the messages that it has missed.

#include <cstdint>
#include <span>

#include "procarray/design.h"
#include "procarray/shm/proc.h"

namespace procarray {

struct alignas(8) Message {
  enum Kind : std::int32_t { kCatcache, kRelcache, kSnapshot, kSmgr };

  Kind kind;
  Oid database;
  Oid object;
  std::uint32_t detail;
};
static_assert(sizeof(Message) == 16);

class InvalidationQueue {
 public:
  static constexpr int kRing = 4096;
  static constexpr int kWriteBatch = 64;
  static constexpr int kReadBatch = 32;
  static constexpr int kReset = -1;

  virtual ~InvalidationQueue() = default;
  virtual void initialize() {}
  virtual void attach(Process& me) = 0;
  virtual void detach(Process& me) = 0;

  // SIInsertDataEntries, for at most kWriteBatch messages.
  virtual void insert(Process& me, std::span<const Message> messages) = 0;
  // SIGetDataEntries: returns how many it copied, or kReset.
  virtual int receive(Process& me, std::span<Message, kReadBatch> messages) = 0;
  // Called by a backend that was signalled to catch up, once it has.
  virtual void pass_on_catchup(Process& /*me*/) {}
};

}  // namespace procarray
