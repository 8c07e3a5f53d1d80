#include "procarray/slru/page_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace procarray {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::system_error(errno, std::generic_category(), otherwise);
}

int open_again(const std::string& path, int mode) {
  const int fd = open(path.c_str(), mode | O_CLOEXEC);
  require(fd >= 0, "cannot open pg_subtrans (mount /proc, or raise ulimit -n)");
  return fd;
}

}  // namespace

PageFile::PageFile(std::size_t size)
    : fd_(memfd_create("connrig", MFD_CLOEXEC)), path_("/proc/self/fd/" + std::to_string(fd_)) {
  require(fd_ >= 0 && ftruncate(fd_, size) == 0,
          "cannot make pg_subtrans (raise ulimit -n and ulimit -f)");
}

PageFile::~PageFile() { close(fd_); }

void PageFile::read(std::size_t offset, std::span<std::byte> page) const {
  const int fd = open_again(path_, O_RDONLY);
  require(pread(fd, page.data(), page.size(), offset) == std::ssize(page),
          "cannot read pg_subtrans");
  close(fd);
}

void PageFile::write(std::size_t offset, std::span<const std::byte> page) const {
  const int fd = open_again(path_, O_WRONLY);
  require(pwrite(fd, page.data(), page.size(), offset) == std::ssize(page),
          "cannot write pg_subtrans (free memory, or shorten the run)");
  close(fd);
}

void PageFile::discard(std::size_t offset, std::size_t length) const {
  require(fallocate(fd_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, length) == 0,
          "cannot truncate pg_subtrans");
}

}  // namespace procarray
