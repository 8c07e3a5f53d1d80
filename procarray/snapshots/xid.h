#pragma once

// 32-bit transaction ids, which wrap around and so are compared on a circle.

#include <cstdint>

#include "procarray/shm/proc.h"

namespace procarray {

inline constexpr TransactionId kInvalidXid = 0;
inline constexpr TransactionId kFrozenXid = 2;
inline constexpr TransactionId kFirstNormalXid = 3;

constexpr bool is_normal(TransactionId xid) { return xid >= kFirstNormalXid; }

constexpr bool normal_precedes(TransactionId a, TransactionId b) {
  return static_cast<std::int32_t>(a - b) < 0;
}

// The special xids are older than every normal one.
constexpr bool precedes(TransactionId a, TransactionId b) {
  return is_normal(a) && is_normal(b) ? normal_precedes(a, b) : a < b;
}

constexpr TransactionId xid_after(TransactionId xid) {
  return is_normal(xid + 1) ? xid + 1 : kFirstNormalXid;
}

constexpr TransactionId xid_before(TransactionId xid) {
  return is_normal(xid - 1) ? xid - 1 : UINT32_MAX;
}

// The older of a normal xid and one that may be absent.
constexpr TransactionId older(TransactionId normal, TransactionId other) {
  return is_normal(other) && normal_precedes(other, normal) ? other : normal;
}

}  // namespace procarray
