#include "procarray/standby/wal_stream.h"

#include <stdexcept>

namespace procarray {

WalStream::WalStream(const Parts& parts)
    : size_(parts.config.wal_bytes / sizeof(Word)),
      shared_(parts.arena.allocate<Shared>(1, {"WAL stream",
                                               {{"end", 0},
                                                {"replayed", offsetof(Shared, replayed)},
                                                {"latch", offsetof(Shared, latch)}}})),
      ring_(parts.arena.allocate<Word>(size_, {"WAL"})) {}

WalStream::Position WalStream::reserve(std::size_t words) const {
  if (words > size_) throw std::runtime_error("a WAL record is larger than wal_bytes; raise that");
  const Position start = shared_->end.fetch_add(words);
  if (start + words <= replayed() + size_) return start;
  ++shared_->waits_for_room;
  wake_reader();
  for (SpinDelay delay; start + words > replayed() + size_;) delay.wait();
  return start;
}

// It looks at the writers' line only once it has caught up with them.
bool WalStream::await_record(Position position) const {
  if (load_acquire(at(position)) != 0) return true;
  if (end() == position) return false;
  for (SpinDelay delay; load_acquire(at(position)) == 0;) delay.wait();
  return true;
}

}  // namespace procarray
