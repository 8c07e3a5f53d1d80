#pragma once

// The descriptors, the partitioned mapping table, the free list and the clock sweep.
//
// Invariants:
// 1. A tag changes only under its mapping partition's exclusive lock and the header lock, and the
//    mapping changes under that same partition lock.
// 2. A pinned buffer keeps its tag, unless the only pin is the evictor's own.
// 3. Nobody loads a page of a relation that is being dropped: the drop's strong lock saw to that.
//    So a drop may compare tags without a lock. It can meet a page that is leaving, never miss one.
//
// Lock order: one mapping partition, one header, a PageObserver's own locks.

#include <atomic>
#include <span>

#include "procarray/buffers/descriptor.h"

namespace procarray {

// Told of every tag change, with the header locked and the tag in place.
class PageObserver {
 public:
  virtual ~PageObserver() = default;
  virtual void page_loaded(BufferDesc& buffer) = 0;
  virtual void page_leaving(BufferDesc& buffer) = 0;
};

class BufferPool {
 public:
  explicit BufferPool(const Parts& parts);
  void initialize();
  void set_observer(PageObserver* observer) { observer_ = observer; }

  std::span<BufferDesc> descriptors() const { return descriptors_; }

  // Returns the page's buffer, pinned. It loads the page, and evicts another, where needed.
  BufferDesc& pin(Process& me, const BufferTag& tag);
  static void unpin(BufferDesc& buffer);
  static void mark_dirty(BufferDesc& buffer);
  // The buffer that held the page a moment ago, unpinned; or null.
  BufferDesc* lookup(Process& me, const BufferTag& tag) const;

  // Locks the header, and discards the page if `doomed` says so of its tag. Dirty data is lost.
  template <typename Predicate>
  void invalidate_if(Process& me, BufferDesc& buffer, Predicate doomed) {
    const std::uint32_t state = buffer.lock_header();
    const BufferTag tag = buffer.tag;
    buffer.unlock_header(state);
    if ((state & BufferDesc::kTagValid) != 0 && doomed(tag)) invalidate(me, buffer, tag);
  }
  void invalidate_if_holds(Process& me, BufferDesc& buffer, const RelFileLocator& locator) {
    invalidate_if(me, buffer, [&](const BufferTag& tag) { return tag.locator == locator; });
  }

  // Loads tag_of(0) to tag_of(count - 1). Nobody else may be using the pool.
  void preload(Process& me, std::uint32_t count, BufferTag (*tag_of)(std::uint32_t));

  // For checks on a pool at rest.
  std::size_t mapped_pages() const { return mapping_.count(); }

 private:
  struct Strategy {
    Spinlock mutex;  // guards the free list
    std::int32_t first_free;
    std::atomic<std::uint64_t> clock_hand;
  };

  LWLock& partition(std::uint32_t hash) const { return partitions_[hash & partition_mask_]; }
  void invalidate(Process& me, BufferDesc& buffer, const BufferTag& tag);
  // With the partition and the header locked. Unlocks the header, leaving `pins` on it.
  void unmap(BufferDesc& buffer, std::uint32_t hash, std::uint32_t pins);

  // Each of these returns a buffer with one pin, the caller's.
  BufferDesc& get_victim(Process& me);
  BufferDesc* take_free();
  BufferDesc& sweep_clock();
  void put_free(BufferDesc& buffer);

  std::span<BufferDesc> descriptors_;
  HashTable<BufferTag, std::int32_t> mapping_;
  std::uint32_t partition_mask_;
  PaddedLWLock* partitions_;
  Strategy* strategy_;
  PageObserver* observer_ = nullptr;
};

}  // namespace procarray
