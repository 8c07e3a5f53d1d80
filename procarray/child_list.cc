#include "procarray/child_list.h"

#include "procarray/shm/atomics.h"

namespace procarray {

// A postmaster allows twice the backends, since some are only authenticating or exiting.
ChildList::ChildList(const Config& config, int backends)
    : children_(config.postmaster_counts_children ? backends : 0),
      max_children_(2 * config.max_connections) {}

PROCARRAY_HOT bool ChildList::has_room(Counters& counters) const {
  int live = 0;
  for (const Child& child : children_) live += child.is_dead_end ? 0 : 1;
  counters.children_counted += live;
  return live < max_children_;
}

}  // namespace procarray
