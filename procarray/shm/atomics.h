#pragma once

// Shared structures keep plain fields, for their layout and so that zeroed memory is a valid
// state. These helpers mark the accesses that race on purpose. On x86 each is one plain move.

#include <atomic>
#include <cstddef>
#include <type_traits>

// Keeps a measured loop under its own name in a profile.
#if defined(__clang__)
#define PROCARRAY_HOT __attribute__((noinline))
#else
#define PROCARRAY_HOT __attribute__((noipa))
#endif

namespace procarray {

inline constexpr std::size_t kCacheLine = 64;

template <typename T>
T load_relaxed(const T& field) {
  return __atomic_load_n(&field, __ATOMIC_RELAXED);
}

template <typename T>
T load_acquire(const T& field) {
  return __atomic_load_n(&field, __ATOMIC_ACQUIRE);
}

template <typename T>
void store_relaxed(T& field, std::type_identity_t<T> value) {
  __atomic_store_n(&field, value, __ATOMIC_RELAXED);
}

template <typename T>
void store_release(T& field, std::type_identity_t<T> value) {
  __atomic_store_n(&field, value, __ATOMIC_RELEASE);
}

}  // namespace procarray
