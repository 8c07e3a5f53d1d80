#pragma once

#include <sys/mman.h>

#include <cerrno>
#include <cstddef>
#include <system_error>

namespace procarray {

// For a program whose processes share the elements. They are then never freed.
inline void* (*allocate_zeroed)(std::size_t bytes) = nullptr;

// Zeroed elements, which take memory only as they are touched.
template <typename T>
class ZeroedMemory {
 public:
  explicit ZeroedMemory(std::size_t count)
      : bytes_(count * sizeof(T)),
        data_(allocate_zeroed != nullptr
                  ? allocate_zeroed(bytes_)
                  : mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    if (data_ == MAP_FAILED) {
      throw std::system_error(errno, std::generic_category(),
                              "cannot map the simulator's memory (raise ulimit -v)");
    }
    if (allocate_zeroed == nullptr) madvise(data_, bytes_, MADV_HUGEPAGE);
  }
  ZeroedMemory(const ZeroedMemory&) = delete;
  ~ZeroedMemory() {
    if (allocate_zeroed == nullptr) munmap(data_, bytes_);
  }

  T* data() const { return static_cast<T*>(data_); }
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  std::size_t bytes_;
  void* data_;
};

}  // namespace procarray
