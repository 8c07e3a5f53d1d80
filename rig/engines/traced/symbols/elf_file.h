#pragma once

// A program or a library of a traced server.

#include <elfutils/libdw.h>

#include <map>
#include <optional>

#include "rig/base/files.h"
#include "rig/store/samples.h"

namespace rig::traced {

class ElfFile {
 public:
  struct Function {
    std::vector<std::pair<std::uintptr_t, std::size_t>> ranges;  // static ones may share a name
    std::size_t checksum = 0;  // of its code, wherever that and its callees lie
    bool has_hooks = false;
  };

  // One that cannot be read has nothing in it.
  explicit ElfFile(const Path& path);
  ElfFile(const ElfFile&) = delete;
  ~ElfFile();

  Dwarf* dwarf() const { return dwarf_; }  // or null
  std::uintptr_t first_address() const;
  // With whether it has each, or only needs it.
  std::map<std::string, bool> dynamic_symbols() const;
  std::map<std::string, Function> functions() const;
  // Of the call that returns there. What a header has inlined counts as its caller's.
  std::optional<CodeUse> source_of(std::uintptr_t address) const;

 private:
  Fd file_;
  Elf* elf_ = nullptr;
  Dwarf* dwarf_ = nullptr;
};

}  // namespace rig::traced
