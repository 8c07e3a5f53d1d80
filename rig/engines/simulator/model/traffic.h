#pragma once

// What happened on each line that moved between cores.

#include <boost/dynamic_bitset.hpp>
#include <cstdint>
#include <vector>

#include "rig/engines/simulator/model/directory.h"

namespace rig::sim {

struct LineTraffic {
  LineNumber line;
  std::uint64_t transfers = 0;
  Picos lost = 0;  // by those who waited for it
  Picos busy = 0;  // on its way
  // Of the accesses that caused a transfer: a bit for each byte, and one for each task.
  std::uint64_t bytes_written = 0;
  std::uint64_t bytes_read = 0;
  boost::dynamic_bitset<> writers;
  boost::dynamic_bitset<> readers;
};

using Traffic = std::vector<LineTraffic>;

}  // namespace rig::sim
