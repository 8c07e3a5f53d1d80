#include "rig/engines/traced/symbols/program.h"

#include <fmt/format.h>
#include <sys/uio.h>

namespace rig::traced {

Types& Library::types() {
  if (!types_) types_.emplace(file);
  return *types_;
}

Program::Program(Libraries& libraries, pid_t pid) : pid_(pid) {
  for (const std::string& line : split(read_if_there(fmt::format("/proc/{}/maps", pid)), '\n')) {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
    char sharing = 0;
    const bool is_read = std::sscanf(line.c_str(), "%zx-%zx %*3c%c", &start, &end, &sharing) == 3;
    if (!is_read || sharing != 'p' || line.find('/') == std::string::npos) continue;
    const Path path = line.substr(line.find('/'));
    Library& library = libraries.try_emplace(path, path).first->second;
    if (!library.is_traced()) {
      if (library.symbols.contains("Pg_magic_func")) untraced_ = path;
    } else if (!modules_.empty() && modules_.back().library == &library) {
      modules_.back().end = end;
    } else {
      modules_.push_back({&library, start, end, start - library.file.first_address()});
    }
  }
}

std::optional<CodeUse> Program::source_of(const void* address) const {
  const auto place = reinterpret_cast<std::uintptr_t>(address);
  for (const Module& module : modules_) {
    if (place >= module.start && place < module.end)
      return module.library->file.source_of(place - module.bias);
  }
  return std::nullopt;
}

std::uint64_t Program::number_at(std::uintptr_t address, std::size_t size) const {
  std::uint64_t number = 0;
  const iovec here{&number, std::min(size, sizeof(number))};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const iovec there{reinterpret_cast<void*>(address), here.iov_len};
  process_vm_readv(pid_, &here, 1, &there, 1, 0);
  return number;
}

std::string in_words(const CodeUse& place) {
  return fmt::format("{} ({}:{})", place.function, place.file, place.line);
}

}  // namespace rig::traced
