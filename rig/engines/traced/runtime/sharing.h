#pragma once

// Which code moves each line, and which processes use each of its bytes.

#include <boost/container_hash/hash.hpp>
#include <deque>
#include <tuple>
#include <unordered_map>

#include "rig/engines/traced/runtime/events.h"
#include "rig/machine/model/memory.h"

namespace rig::traced {

class Sharing {
 public:
  explicit Sharing(const sim::Memory& memory) : memory_(memory) {}

  // `lost` is negative unless the access was a transfer.
  void add(const Event& access, std::uint16_t process, sim::Picos lost);
  void save(Control& file) const;

 private:
  struct Users {
    LineUse::Users writer_of{};
    LineUse::Users reader_of{};
    // Bytes that have been written, and those for which one more user would change nothing.
    std::uint64_t written = 0;
    std::uint64_t by_several[2] = {};
  };
  using Key = std::tuple<std::uint32_t, const void*, Callers>;

  Users* users_of(std::uint32_t line);

  const sim::Memory& memory_;
  std::deque<Users> users_;
  std::vector<Users*> by_record_;
  std::unordered_map<Key, SiteTraffic, boost::hash<Key>> sites_;
};

}  // namespace rig::traced
