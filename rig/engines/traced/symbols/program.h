#pragma once

// A live process of a traced server: its files, and its memory.

#include <memory>

#include "rig/engines/traced/symbols/types.h"

namespace rig::traced {

// Each part is read once, when it is first needed.
struct Library {
  explicit Library(const Path& its_path)
      : path(its_path), file(its_path), symbols(file.dynamic_symbols()) {}
  bool is_traced() const { return symbols.contains("__tsan_init") && !symbols.at("__tsan_init"); }
  Types& types();

  const Path path;
  const ElfFile file;
  const std::map<std::string, bool> symbols;

 private:
  std::optional<Types> types_;
};

using Libraries = std::map<Path, Library>;

class Program {
 public:
  struct Module {
    Library* library;
    std::uintptr_t start;
    std::uintptr_t end;
    std::uintptr_t bias;  // from an address in its file
  };

  Program(Libraries& libraries, pid_t pid);

  // The traced ones, with the program itself first.
  const std::vector<Module>& modules() const { return modules_; }
  // An extension that was compiled without hooks, or nothing.
  const Path& untraced() const { return untraced_; }
  std::optional<CodeUse> source_of(const void* address) const;
  // 0 where there is nothing to read.
  std::uint64_t number_at(std::uintptr_t address, std::size_t size) const;

 private:
  pid_t pid_;
  std::vector<Module> modules_;
  Path untraced_;
};

// "GetSnapshotData (procarray.c:2208)"
std::string in_words(const CodeUse& place);

}  // namespace rig::traced
