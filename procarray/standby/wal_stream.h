#pragma once

// The WAL on its way from a primary's backends to the standby's startup process: a ring of words.
//
// A writer reserves its record's place with one addition, which fixes the order of replay. It
// stores the record's first word last, and that is never 0. The reader zeroes each word that it
// takes, so it knows a whole record from one that is only reserved. It does not sleep on such a
// one. Otherwise:
//   A reserves a place for a record that wakes nobody.
//   B writes a commit after it, and wakes the reader.
//   The reader finds A's record unfinished, and sleeps. B's commit is never replayed.
//
// A server's WAL grows on disk. Here a writer that is a whole ring ahead must wait.

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "procarray/shm/proc.h"

namespace procarray {

class WalStream {
 public:
  using Word = std::uint32_t;
  using Position = std::uint64_t;  // in words

  template <typename T>
  static constexpr std::size_t kWords = sizeof(T) / sizeof(Word);  // NOLINT: T may be Word

  // A place within one record.
  class Cursor {
   public:
    template <typename T>
    void put(const T& value) {
      for (const Word word : std::bit_cast<std::array<Word, kWords<T>>>(value))
        store_relaxed(stream_.at(position_++), word);
    }
    template <typename T>
    T take() {
      std::array<Word, kWords<T>> words;
      for (Word& word : words) {
        word = load_relaxed(stream_.at(position_));
        store_relaxed(stream_.at(position_++), 0);
      }
      return std::bit_cast<T>(words);
    }

   private:
    friend WalStream;
    Cursor(const WalStream& stream, Position position) : stream_(stream), position_(position) {}

    const WalStream& stream_;
    Position position_;
  };

  explicit WalStream(const Parts& parts);

  // Writes `first`, and then `more` words with fill(cursor). Returns the record's end.
  template <typename Fill>
  Position insert(Word first, std::size_t more, Fill fill) const {
    const Position start = reserve(1 + more);
    Cursor cursor(*this, start + 1);
    fill(cursor);
    store_release(at(start), first);
    return cursor.position_;
  }
  void wake_reader() const { shared_->latch.set(); }

  // For the one reader. If there is a record, it calls take_all(cursor) and returns true.
  template <typename TakeAll>
  bool read(TakeAll take_all) const {
    Cursor cursor(*this, load_relaxed(shared_->replayed));
    if (!await_record(cursor.position_)) return false;
    take_all(cursor);
    store_release(shared_->replayed, cursor.position_);
    return true;
  }
  void sleep() const { shared_->latch.wait(); }

  // Anybody may ask.
  Position end() const { return shared_->end.load(); }
  Position replayed() const { return load_acquire(shared_->replayed); }
  std::uint64_t waits_for_room() const { return shared_->waits_for_room.load(); }

 private:
  struct Shared {
    std::atomic<Position> end;
    std::atomic<std::uint64_t> waits_for_room;
    alignas(2 * kCacheLine) Position replayed;
    alignas(2 * kCacheLine) Latch latch;
  };

  Word& at(Position position) const { return ring_[position & (size_ - 1)]; }
  Position reserve(std::size_t words) const;
  bool await_record(Position position) const;

  std::size_t size_;
  Shared* shared_;
  Word* ring_;
};

}  // namespace procarray
