// System calls on files. The kernel's copies to and from shared memory are accesses too.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>

#include "rig/engines/traced/runtime/process.h"

namespace rig::traced {
namespace {

auto priced(Call kind, auto call) {
  if (!is_in_session() || self.is_inside) return call();
  const Nanos start = now();
  const auto result = call();
  const Event event{
      .value = static_cast<std::uint64_t>(now() - start), .number = kind, .kind = Event::kCall};
  if (is_in_session()) self.ahead += self.log->prices->calls[kind];
  kind == kSync ? await(event) : note(event);
  return result;
}

ssize_t copied(ssize_t size, const iovec* parts, bool writes, const void* site) {
  for (std::size_t left = std::max<ssize_t>(size, 0); left > 0; ++parts) {
    const std::size_t part = std::min(left, parts->iov_len);
    if (reinterpret_cast<std::uintptr_t>(parts->iov_base) - counter.shared_base <
        counter.shared_bytes)
      note_range(parts->iov_base, part, writes, site);
    left -= part;
  }
  return size;
}

ssize_t copied(ssize_t size, const void* buffer, bool writes, const void* site) {
  const iovec whole{const_cast<void*>(buffer), SIZE_MAX};
  return copied(size, &whole, writes, site);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define PRICED(kind, name, parameters, arguments)           \
  auto WRAPPED(name) parameters->decltype(name arguments) { \
    return priced(kind, [&] { return name arguments; });    \
  }
#define COPIES(kind, writes, name, parameters, arguments)                          \
  ssize_t WRAPPED(name) parameters {                                               \
    return copied(priced(kind, [&] { return name arguments; }), to, writes, SITE); \
  }

extern "C" {

// clang-format off
COPIES(kRead, true, read, (int file, void* to, size_t size), (file, to, size))
COPIES(kWrite, false, write, (int file, const void* to, size_t size), (file, to, size))
COPIES(kReadPages, true, pread, (int file, void* to, size_t size, off_t at), (file, to, size, at))
COPIES(kReadPages, true, preadv, (int file, const iovec* to, int count, off_t at), (file, to, count, at))
COPIES(kWritePages, false, pwrite, (int file, const void* to, size_t size, off_t at), (file, to, size, at))
COPIES(kWritePages, false, pwritev, (int file, const iovec* to, int count, off_t at), (file, to, count, at))
PRICED(kClose, close, (int file), (file))
PRICED(kSeek, lseek, (int file, off_t to, int from), (file, to, from))
PRICED(kResize, ftruncate, (int file, off_t size), (file, size))
PRICED(kResize, truncate, (const char* path, off_t size), (path, size))
PRICED(kResize, posix_fallocate, (int file, off_t at, off_t size), (file, at, size))
PRICED(kUnlink, unlink, (const char* path), (path))
PRICED(kOtherFile, stat, (const char* path, struct stat* status), (path, status))
PRICED(kOtherFile, rename, (const char* from, const char* to), (from, to))
PRICED(kOtherFile, mkdir, (const char* path, mode_t mode), (path, mode))
PRICED(kSync, fsync, (int file), (file))
PRICED(kSync, fdatasync, (int file), (file))
// clang-format on

int WRAPPED(open)(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return priced(kOpen, [&] { return open(path, flags, mode); });
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

}  // namespace rig::traced
