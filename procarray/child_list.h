#pragma once

#include <list>

#include "procarray/counters.h"
#include "procarray/options.h"

namespace procarray {

// The postmaster's private list of its backends. Up to 17 it follows the whole list for each new
// connection, to see whether there is room. From 18 it takes a slot from a pool instead.
class ChildList {
 public:
  ChildList(const Config& config, int backends);

  // canAcceptConnections.
  bool has_room(Counters& counters) const;

 private:
  // With the list's two links, as large as the server's entry, and like it allocated by itself.
  struct Child {
    int pid_and_slot[5];
    bool is_dead_end;
  };

  std::list<Child> children_;
  int max_children_;
};

}  // namespace procarray
