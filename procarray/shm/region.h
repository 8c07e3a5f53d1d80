#pragma once

// Names for the parts of shared memory, by which the simulator reports its cache lines.

#include <cstddef>
#include <string_view>
#include <typeinfo>
#include <vector>

namespace procarray {

// What an array is called. Use PostgreSQL's names where it has the same thing.
struct Label {
  struct Field {
    std::string_view name;  // empty for bytes that need none
    std::size_t offset;     // it ends where the next one starts
  };

  std::string_view name;  // without one, reports use the element's type
  std::vector<Field> fields = {};
  std::vector<std::string_view> elements = {};  // if each has a name of its own, as some locks do
};

struct Region {
  const std::byte* start;
  std::size_t stride;
  std::size_t count;
  Label label;
  const std::type_info* type = &typeid(std::byte);
};

}  // namespace procarray
