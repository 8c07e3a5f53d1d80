#include "rig/engines/traced/runtime/heap.h"

#include <sys/mman.h>

#include <memory_resource>

#include "procarray/trace/zeroed_memory.h"
#include "rig/engines/traced/runtime/process.h"

namespace rig::traced {
namespace {

struct Heap {
  explicit Heap(std::size_t bytes)
      : fresh(this + 1, bytes - sizeof(Heap), std::pmr::null_memory_resource()) {}

  std::pmr::monotonic_buffer_resource fresh;
  std::pmr::unsynchronized_pool_resource pool{&fresh};
  void* root = nullptr;
};

Heap* heap = nullptr;
std::size_t heap_bytes = 0;

}  // namespace

void map_heap(std::size_t bytes) {
  heap = static_cast<Heap*>(map_shared(heap_bytes = bytes));
  procarray::allocate_zeroed = [](std::size_t size) { return heap->fresh.allocate(size, 4096); };
}

void open_heap() { new (heap) Heap(heap_bytes); }
void free_heap() { madvise(heap, heap_bytes, MADV_REMOVE); }
void*& heap_root() { return heap->root; }

}  // namespace rig::traced

void* operator new(std::size_t bytes) { return rig::traced::heap->pool.allocate(bytes); }
void operator delete(void* memory, std::size_t bytes) noexcept {
  rig::traced::heap->pool.deallocate(memory, bytes);
}
void operator delete(void* /*memory*/) noexcept {}
