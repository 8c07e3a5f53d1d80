// What g++ calls before each access in code that is compiled with -fsanitize=thread. These stand in
// for its library. There is one real thread, so an atomic operation is an ordinary one here.

#include <cstring>
#include <utility>

#include "rig/engines/simulator/model/computer.h"

namespace rig::sim {
namespace {

[[gnu::always_inline]] inline void touch(const volatile void* address, std::size_t size,
                                         Access kind, const void* site) {
  running.now += running.step;
  ++running.accesses;
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(address) - window.base;
  if (offset >= window.size) return;
  const Line& line = window.lines[offset / kLineBytes];
  if (kind == Access::kRead && line.is_in(running.core) && line.first_request == 0 &&
      running.now <= running.next_other + window.lead) [[likely]] {
    window.last_read = offset;
    return;
  }
  Computer::current->memory.access(offset, size, kind, site);
}

// One access for each line. Private memory counts from its start, wherever the host has put it.
void touch_range(const void* address, std::size_t size, Access kind, const void* site) {
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(address) - window.base;
  const std::size_t start = offset < window.size ? offset : 0;
  for (std::size_t done = 0, part = 0; done < size; done += part) {
    part = std::min(size - done, kLineBytes - (start + done) % kLineBytes);
    touch(static_cast<const char*>(address) + done, part, kind, site);
  }
}

[[gnu::always_inline]] inline void touch_wide(const void* address, std::size_t size, Access kind,
                                              const void* site) {
  const bool is_shared = reinterpret_cast<std::uintptr_t>(address) - window.base < window.size;
  is_shared || size > kLineBytes ? touch_range(address, size, kind, site)
                                 : touch(address, size, kind, site);
}

void touch_copy(void* to, const void* from, std::size_t size, const void* site) {
  touch_range(from, size, Access::kRead, site);
  touch_range(to, size, Access::kWrite, static_cast<const char*>(site) + 1);
}

}  // namespace
}  // namespace rig::sim

using rig::sim::Access;
using rig::sim::touch;
using rig::sim::touch_range;
using rig::sim::touch_wide;

#define SITE __builtin_return_address(0)

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define PLAIN_HOOKS(bytes, how)                                                        \
  void __tsan_read##bytes(void* address) { how(address, bytes, Access::kRead, SITE); } \
  void __tsan_write##bytes(void* address) { how(address, bytes, Access::kWrite, SITE); }

#define UPDATE_HOOK(bits, T, name, result)                            \
  T __tsan_atomic##bits##_##name(T* word, T operand, int /*order*/) { \
    touch(word, sizeof(T), Access::kAtomic, SITE);                    \
    return std::exchange(*word, result);                              \
  }

#define SWAP_HOOK(bits, T, name)                                                    \
  bool __tsan_atomic##bits##_##name(T* word, T* expected, T desired, int /*order*/, \
                                    int /*else*/) {                                 \
    touch(word, sizeof(T), Access::kAtomic, SITE);                                  \
    if (std::exchange(*expected, *word) != *word) return false;                     \
    *word = desired;                                                                \
    return true;                                                                    \
  }

// On x86 a sequentially consistent store is an exchange.
#define ATOMIC_HOOKS(bits, T)                                                                   \
  T __tsan_atomic##bits##_load(const T* word, int /*order*/) {                                  \
    touch(word, sizeof(T), Access::kRead, SITE);                                                \
    return *word;                                                                               \
  }                                                                                             \
  void __tsan_atomic##bits##_store(T* word, T value, int order) {                               \
    touch(word, sizeof(T), order == __ATOMIC_SEQ_CST ? Access::kAtomic : Access::kWrite, SITE); \
    *word = value;                                                                              \
  }                                                                                             \
  UPDATE_HOOK(bits, T, exchange, operand)                                                       \
  UPDATE_HOOK(bits, T, fetch_add, *word + operand)                                              \
  UPDATE_HOOK(bits, T, fetch_sub, *word - operand)                                              \
  UPDATE_HOOK(bits, T, fetch_and, operand&* word)                                               \
  UPDATE_HOOK(bits, T, fetch_or, operand | *word)                                               \
  UPDATE_HOOK(bits, T, fetch_xor, operand ^ *word)                                              \
  SWAP_HOOK(bits, T, compare_exchange_strong)                                                   \
  SWAP_HOOK(bits, T, compare_exchange_weak)

extern "C" {

PLAIN_HOOKS(1, touch)
PLAIN_HOOKS(2, touch)
PLAIN_HOOKS(4, touch)
PLAIN_HOOKS(8, touch)
PLAIN_HOOKS(16, touch_wide)  // these may cross lines
ATOMIC_HOOKS(8, std::uint8_t)
ATOMIC_HOOKS(16, std::uint16_t)
ATOMIC_HOOKS(32, std::uint32_t)
ATOMIC_HOOKS(64, std::uint64_t)

void __tsan_read_range(void* address, std::size_t size) {
  touch_wide(address, size, Access::kRead, SITE);
}
void __tsan_write_range(void* address, std::size_t size) {
  touch_wide(address, size, Access::kWrite, SITE);
}
void __tsan_atomic_thread_fence(int order) {
  if (order == __ATOMIC_SEQ_CST)
    rig::sim::running.now += rig::sim::Computer::current->hardware.atomic;
}
void __tsan_atomic_signal_fence(int /*order*/) {}
void __tsan_vptr_update(void** /*place*/, void* /*table*/) {}
void __tsan_init() {}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

// The compiler leaves these four to the sanitizer's library. See prelude.h.

void* traced_memmove(void* to, const void* from, std::size_t size) {
  rig::sim::touch_copy(to, from, size, SITE);
  return std::memmove(to, from, size);
}

void* traced_memcpy(void* to, const void* from, std::size_t size) {
  rig::sim::touch_copy(to, from, size, SITE);
  return std::memmove(to, from, size);
}

void* traced_memset(void* to, int byte, std::size_t size) {
  touch_range(to, size, Access::kWrite, SITE);
  return std::memset(to, byte, size);
}

int traced_memcmp(const void* first, const void* second, std::size_t size) {
  touch_range(first, size, Access::kRead, SITE);
  touch_range(second, size, Access::kRead, SITE);
  return std::memcmp(first, second, size);
}

}  // extern "C"
