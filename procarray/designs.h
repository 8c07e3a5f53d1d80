#pragma once

// The tables of designs. Scenarios, `connrig list`, the tests and the benchmarks all read them.

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "procarray/config.h"

namespace procarray {

class BufferDrop;
class InvalidationQueue;
class ProcArray;
class RelationLocks;
struct Parts;

template <typename Interface>
struct Design {
  std::string_view name;
  std::string_view summary;
  std::unique_ptr<Interface> (*make)(const Parts&);
  // Of the options that only some designs of its kind heed, those that this one does.
  std::vector<std::string_view> options = {};
};

std::span<const Design<ProcArray>> procarray_designs();
std::span<const Design<BufferDrop>> buffer_drop_designs();
std::span<const Design<InvalidationQueue>> invalidation_designs();
std::span<const Design<RelationLocks>> relation_lock_designs();

// One design of each kind. A caller may put in designs of its own.
struct Designs {
  // Throws std::invalid_argument if the configuration names an unknown one.
  explicit Designs(const Config& config);

  // Whether it is an option of other designs alone, and so changes nothing.
  bool ignore(std::string_view option) const;

  Design<ProcArray> procarray;
  Design<BufferDrop> buffer_drop;
  Design<InvalidationQueue> invalidation;
  Design<RelationLocks> relation_locks;
};

}  // namespace procarray
