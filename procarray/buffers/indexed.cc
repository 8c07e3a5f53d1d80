// Each relation's resident buffers form a list, so a drop visits only those. Every load and
// eviction pays for it with one more spinlock, and the pool with a directory of lists.
//
// A buffer joins and leaves its list under its header lock. A drop reads the head of the list, lets
// go of the list's lock, and checks the tag under the header lock. Without that check:
//   D reads the head, which is buffer 7.
//   E evicts the page in 7, and loads another relation's dirty page there.
//   D invalidates 7, and that page is lost.
// For the same reason D never follows a link, but reads the head anew each time.

#include <mutex>
#include <stdexcept>

#include "procarray/buffers/buffer_drop.h"

namespace procarray {
namespace {

constexpr std::int32_t kNone = -1;

// The links are in the descriptor's last bytes, which are padding up to 17 but not in 18. The
// relation's partition lock guards them.
std::int32_t& previous(BufferDesc& buffer) { return buffer.design_data[0]; }
std::int32_t& next(BufferDesc& buffer) { return buffer.design_data[1]; }

class IndexedDrop final : public BufferDrop, PageObserver {
 public:
  explicit IndexedDrop(const Parts& parts)
      : heads_(parts.arena, parts.config.nbuffers + kPartitions, 32,
               {"buffer index free list", "buffer index bucket", "buffer index entry"}),
        partitions_(parts.arena.allocate<Partition>(kPartitions, {"buffer index lock"})) {}

  void initialize(BufferPool& pool) override {
    heads_.initialize();
    buffers_ = pool.descriptors();
    pool.set_observer(this);
  }

  PROCARRAY_HOT void drop(Process& me, BufferPool& pool, std::span<Relation> relations) override {
    for (const Relation& relation : relations) {
      for (std::int32_t id = head_of(relation.locator); id != kNone;
           id = head_of(relation.locator)) {
        ++me.counters.buffers_scanned;
        pool.invalidate_if_holds(me, buffers_[id], relation.locator);
      }
    }
  }

 private:
  using Directory = HashTable<RelFileLocator, std::int32_t>;
  static constexpr std::size_t kPartitions = Directory::kMaxPartitions;

  struct alignas(kCacheLine) Partition : Spinlock {};

  Spinlock& partition(std::uint32_t hash) const { return partitions_[hash % kPartitions]; }

  std::int32_t head_of(const RelFileLocator& locator) const {
    const std::uint32_t hash = locator.hash();
    const std::lock_guard guard(partition(hash));
    const std::int32_t* head = heads_.find(locator, hash);
    return head == nullptr ? kNone : *head;
  }

  PROCARRAY_HOT void page_loaded(BufferDesc& buffer) override {
    const std::uint32_t hash = buffer.tag.locator.hash();
    const std::lock_guard guard(partition(hash));
    std::int32_t* head = heads_.find_or_insert(buffer.tag.locator, hash, kNone);
    if (head == nullptr) throw std::logic_error("the directory of relations is full");
    previous(buffer) = kNone;
    next(buffer) = *head;
    if (*head != kNone) previous(buffers_[*head]) = buffer.buf_id;
    *head = buffer.buf_id;
  }

  PROCARRAY_HOT void page_leaving(BufferDesc& buffer) override {
    const std::uint32_t hash = buffer.tag.locator.hash();
    const std::lock_guard guard(partition(hash));
    if (next(buffer) != kNone) previous(buffers_[next(buffer)]) = previous(buffer);
    if (previous(buffer) != kNone) {
      next(buffers_[previous(buffer)]) = next(buffer);
    } else if (next(buffer) != kNone) {
      *heads_.find(buffer.tag.locator, hash) = next(buffer);
    } else {
      heads_.erase(buffer.tag.locator, hash);
    }
  }

  Directory heads_;
  Partition* partitions_;
  std::span<BufferDesc> buffers_;
};

}  // namespace

Design<BufferDrop> indexed_design() {
  return {"indexed", "follows a list of the relation's resident buffers", make_design<IndexedDrop>};
}

}  // namespace procarray
