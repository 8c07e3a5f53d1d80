#pragma once

// The tables of designs. Scenarios, `connrig list`, the tests and the benchmarks all read them.

#include <span>
#include <string_view>
#include <vector>

#include "procarray/design.h"
#include "procarray/options.h"

namespace procarray {

class BufferDrop;
class InvalidationQueue;
class ProcArray;
class RelationLocks;

std::span<const Design<ProcArray>> procarray_designs();
std::span<const Design<BufferDrop>> buffer_drop_designs();
std::span<const Design<InvalidationQueue>> invalidation_designs();
std::span<const Design<RelationLocks>> relation_lock_designs();
// Each is an XidReplay too.
std::span<const Design<ProcArray>> recovery_snapshot_designs();

// A row of any of those tables.
struct DesignInfo {
  std::string_view kind;  // the option that picks it, such as "buffer_drop"
  std::string_view name;
  std::string_view summary;
  Traits traits;
};
const std::vector<DesignInfo>& all_designs();
// The one of each kind that the configuration names.
std::vector<DesignInfo> chosen_designs(const Config& config);

// One design of each kind. A caller may put in designs of its own.
struct Designs {
  // Throws std::invalid_argument if the configuration names an unknown one.
  explicit Designs(const Config& config);

  Design<ProcArray> procarray;
  Design<BufferDrop> buffer_drop;
  Design<InvalidationQueue> invalidation;
  Design<RelationLocks> relation_locks;
  Design<ProcArray> recovery_snapshots;
};

}  // namespace procarray
