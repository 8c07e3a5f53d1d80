#pragma once

// A file's global variables and their types, from its debug information.

#include <unordered_map>

#include "rig/engines/traced/symbols/elf_file.h"

namespace rig::traced {

struct Type {
  enum Kind { kPlain, kPointer, kStruct, kArray };
  struct Member {
    std::string name;  // empty for a union's first, which stands for the union
    std::size_t offset;
    const Type* type;
  };

  bool is_like(const Type& other) const {
    return kind == other.kind && size == other.size && name == other.name;
  }
  bool is_open_ended() const {
    return kind == kArray ? size == 0 : !members.empty() && members.back().type->is_open_ended();
  }
  // Or null, in padding.
  const Member* member_at(std::size_t offset) const;

  Kind kind = kPlain;
  std::string name;
  std::size_t size = 0;  // 0 for a flexible array
  std::vector<Member> members;
  const Type* element = nullptr;
  std::optional<Dwarf_Die> target;  // of a pointer, unless that is void
};

class Types {
 public:
  struct Global {
    std::string name;
    std::uintptr_t address;
    const Type* type;
  };

  explicit Types(const ElfFile& file);

  // Those that are pointers or structs.
  const std::vector<Global>& globals() const { return globals_; }
  // Null for void and char, and for a struct that no unit defines.
  const Type* target_of(const Type& pointer);
  const Type* struct_named(const std::string& name);

 private:
  const Type* type_of(Dwarf_Die entry);

  std::vector<Global> globals_;
  std::unordered_map<std::string, Dwarf_Die> structs_;
  std::unordered_map<Dwarf_Off, Type> types_;
};

}  // namespace rig::traced
