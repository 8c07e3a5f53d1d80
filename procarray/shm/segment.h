#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>

#include "procarray/shm/atomics.h"

namespace boost::interprocess {
class mapped_region;
}

namespace procarray {

// Zeroed shared memory with no name. Children forked afterwards see it at the same address, so
// plain pointers work, and it vanishes with the last process that maps it.
class Segment {
 public:
  enum class Backing {
    kNormal,
    kHugePages,
    kSparse,  // reserves nothing: only the pages that are touched use memory
  };

  explicit Segment(std::size_t size, Backing backing = Backing::kNormal);
  ~Segment();

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }

  // Maps every page into this process, so that a later access takes no page fault.
  void touch() const;
  // Frees whole pages, which then read as zeroes.
  void discard(std::size_t offset, std::size_t length) const;

 private:
  std::unique_ptr<boost::interprocess::mapped_region> region_;
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

// Hands out the parts of a segment. Without a segment it only adds up their sizes, so a
// constructor that takes an Arena must not touch what it gets: that is for initialize().
class Arena {
 public:
  Arena() = default;
  explicit Arena(const Segment& segment) : base_(segment.data()) {}

  template <typename T>
  T* allocate(std::size_t count = 1) {
    constexpr std::size_t kAlign = std::max(alignof(T), 2 * kCacheLine);
    const std::size_t offset = (used_ + kAlign - 1) / kAlign * kAlign;
    used_ = offset + sizeof(T) * count;  // NOLINT(bugprone-sizeof-expression): T may be a pointer
    return base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + offset);
  }

  std::size_t used() const { return used_; }

 private:
  std::byte* base_ = nullptr;
  std::size_t used_ = 0;
};

}  // namespace procarray
