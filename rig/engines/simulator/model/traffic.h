#pragma once

// What happened on each line that moved between cores.

#include <bit>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <vector>

#include "rig/engines/simulator/model/directory.h"

namespace rig::sim {

// Tasks, counted back from the last. Those are the busy ones, and so seldom need the heap.
class TaskSet {
 public:
  void add(std::size_t number) {
    if (words_.size() <= number / 64) words_.resize(number / 64 + 1);
    words_[number / 64] |= std::uint64_t{1} << number % 64;
  }
  int count() const {
    int sum = 0;
    for (const std::uint64_t word : words_) sum += std::popcount(word);
    return sum;
  }

 private:
  boost::container::small_vector<std::uint64_t, 4> words_;
};

struct LineTraffic {
  LineNumber line;
  std::uint64_t transfers = 0;  // like the next, in timed operations
  Picos lost = 0;               // by those who waited for it
  Picos busy = 0;               // on its way
  // Of the accesses that caused a transfer: a bit for each byte.
  std::uint64_t bytes_written = 0;
  std::uint64_t bytes_read = 0;
  TaskSet writers;
  TaskSet readers;
};

using Traffic = std::vector<LineTraffic>;

}  // namespace rig::sim
