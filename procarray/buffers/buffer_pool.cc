#include "procarray/buffers/buffer_pool.h"

#include <mutex>
#include <stdexcept>

namespace procarray {
namespace {

using Desc = BufferDesc;

constexpr std::int32_t kEndOfList = -1;
constexpr std::int32_t kNotInList = -2;

// Changes the state without the header lock, once nobody holds that.
template <typename Change>
void update_state(Desc& buffer, Change change) {
  std::uint32_t state = buffer.state.load(std::memory_order_relaxed);
  for (SpinDelay delay;;) {
    if ((state & Desc::kLocked) != 0) {
      delay.wait();
      state = buffer.state.load(std::memory_order_relaxed);
    } else if (buffer.state.compare_exchange_weak(state, change(state))) {
      return;
    }
  }
}

Desc& add_pin(Desc& buffer) {
  update_state(buffer, [](std::uint32_t state) {
    return state + Desc::kPin + ((state & Desc::kUsage) < Desc::kMaxUsage ? Desc::kUse : 0);
  });
  return buffer;
}

}  // namespace

BufferPool::BufferPool(const Parts& parts)
    : descriptors_(parts.arena.allocate<Desc>(parts.config.nbuffers), parts.config.nbuffers),
      mapping_(parts.arena, parts.config.nbuffers + parts.config.mapping_partitions),
      partition_mask_(parts.config.mapping_partitions - 1),
      partitions_(parts.arena.allocate<PaddedLWLock>(parts.config.mapping_partitions)),
      strategy_(parts.arena.allocate<Strategy>()) {}

void BufferPool::initialize() {
  mapping_.initialize();
  std::int32_t id = 0;
  for (Desc& buffer : descriptors_) {
    buffer.buf_id = id;
    buffer.free_next = ++id;
  }
  descriptors_.back().free_next = kEndOfList;
}

PROCARRAY_HOT Desc& BufferPool::pin(Process& me, const BufferTag& tag) {
  const std::uint32_t hash = tag.hash();
  {
    const LWLockGuard guard(partition(hash), me, LockMode::kShared);
    if (const std::int32_t* id = mapping_.find(tag, hash)) return add_pin(descriptors_[*id]);
  }
  Desc& victim = get_victim(me);
  const LWLockGuard guard(partition(hash), me, LockMode::kExclusive);
  const std::int32_t* id = mapping_.find_or_insert(tag, hash, victim.buf_id);
  if (id == nullptr) throw std::logic_error("the buffer mapping table is full");
  if (*id != victim.buf_id) {  // another backend loaded it meanwhile
    unpin(victim);
    put_free(victim);
    return add_pin(descriptors_[*id]);
  }
  const std::uint32_t state = victim.lock_header();
  victim.set_tag(tag);
  if (observer_ != nullptr) observer_->page_loaded(victim);
  victim.unlock_header(state | Desc::kTagValid | Desc::kUse);
  ++me.counters.buffers_loaded;
  return victim;
}

void BufferPool::preload(Process& me, std::uint32_t count, BufferTag (*tag_of)(std::uint32_t)) {
  for (std::uint32_t page = 0; page < count; ++page) {
    mapping_.prefetch_bucket(tag_of(page + 16).hash());
    mapping_.prefetch_entry(tag_of(page + 8).hash());
    unpin(pin(me, tag_of(page)));
  }
}

void BufferPool::unpin(Desc& buffer) {
  update_state(buffer, [](std::uint32_t state) { return state - Desc::kPin; });
}

void BufferPool::mark_dirty(Desc& buffer) {
  update_state(buffer, [](std::uint32_t state) { return state | Desc::kDirty; });
}

Desc* BufferPool::lookup(Process& me, const BufferTag& tag) const {
  const std::uint32_t hash = tag.hash();
  const LWLockGuard guard(partition(hash), me, LockMode::kShared);
  const std::int32_t* id = mapping_.find(tag, hash);
  return id == nullptr ? nullptr : &descriptors_[*id];
}

PROCARRAY_HOT void BufferPool::invalidate(Process& me, Desc& buffer, const BufferTag& tag) {
  const std::uint32_t hash = tag.hash();
  bool waited = false;
  bool gone = false;
  for (SpinDelay delay;; delay.wait()) {
    const LWLockGuard guard(partition(hash), me, LockMode::kExclusive);
    const std::uint32_t state = buffer.lock_header();
    gone = buffer.tag != tag;  // evicted while no lock was held
    if (!gone && (state & Desc::kPins) == 0) {
      unmap(buffer, hash, 0);
      break;
    }
    buffer.unlock_header(state);
    if (gone) break;
    if (!waited) buffer.wait_backend.store(me.id);
    waited = true;
  }
  if (waited) {
    ++me.counters.pin_waits;
    buffer.wait_backend.store(0);
  }
  if (gone) return;
  put_free(buffer);
  ++me.counters.buffers_invalidated;
}

void BufferPool::unmap(Desc& buffer, std::uint32_t hash, std::uint32_t pins) {
  const BufferTag tag = buffer.tag;
  if (observer_ != nullptr) observer_->page_leaving(buffer);
  buffer.set_tag({});
  buffer.unlock_header(pins);
  mapping_.erase(tag, hash);
}

PROCARRAY_HOT Desc& BufferPool::get_victim(Process& me) {
  for (;;) {
    Desc* free = take_free();
    Desc& buffer = free != nullptr ? *free : sweep_clock();
    std::uint32_t state = buffer.state.load();
    if ((state & Desc::kTagValid) == 0) return buffer;
    if ((state & Desc::kDirty) != 0) {  // there is no disk, so writing only clears the flag
      update_state(buffer, [](std::uint32_t dirty) { return dirty & ~Desc::kDirty; });
      ++me.counters.buffers_written;
    }
    const std::uint32_t hash = buffer.tag.hash();
    const LWLockGuard guard(partition(hash), me, LockMode::kExclusive);
    state = buffer.lock_header();
    if ((state & (Desc::kPins | Desc::kDirty)) == Desc::kPin) {
      unmap(buffer, hash, Desc::kPin);
      ++me.counters.buffers_evicted;
      return buffer;
    }
    buffer.unlock_header(state - Desc::kPin);  // somebody has come to use it
  }
}

Desc* BufferPool::take_free() {
  while (load_relaxed(strategy_->first_free) != kEndOfList) {
    Desc* buffer = nullptr;
    {
      const std::lock_guard guard(strategy_->mutex);
      if (strategy_->first_free == kEndOfList) break;
      buffer = &descriptors_[strategy_->first_free];
      store_relaxed(strategy_->first_free, buffer->free_next);
      buffer->free_next = kNotInList;
    }
    // The clock sweep may have got to it first.
    const std::uint32_t state = buffer->lock_header();
    const bool unused = (state & (Desc::kPins | Desc::kUsage)) == 0;
    buffer->unlock_header(unused ? state + Desc::kPin : state);
    if (unused) return buffer;
  }
  return nullptr;
}

PROCARRAY_HOT Desc& BufferPool::sweep_clock() {
  for (std::size_t pinned_in_a_row = 0; pinned_in_a_row < descriptors_.size();) {
    Desc& buffer = descriptors_[strategy_->clock_hand.fetch_add(1) % descriptors_.size()];
    const std::uint32_t state = buffer.lock_header();
    if ((state & Desc::kPins) != 0) {
      ++pinned_in_a_row;
      buffer.unlock_header(state);
    } else if ((state & Desc::kUsage) != 0) {
      pinned_in_a_row = 0;
      buffer.unlock_header(state - Desc::kUse);
    } else {
      buffer.unlock_header(state + Desc::kPin);
      return buffer;
    }
  }
  throw std::runtime_error("every buffer is pinned; raise shared_buffers");
}

void BufferPool::put_free(Desc& buffer) {
  const std::lock_guard guard(strategy_->mutex);
  if (buffer.free_next != kNotInList) return;
  buffer.free_next = strategy_->first_free;
  store_relaxed(strategy_->first_free, buffer.buf_id);
}

}  // namespace procarray
