#include "rig/engines/traced/patch.h"

#include <algorithm>

namespace rig::traced {
namespace {

bool has_run(const ElfFile::Function& function, std::uintptr_t bias, const Control& control) {
  for (const auto& [start, size] : function.ranges) {
    for (std::uintptr_t code = start; code < start + size; code += 16) {
      if (control.has_run[Control::cell_of(code + bias)]) return true;
    }
  }
  return false;
}

}  // namespace

// A function that the patch adds or removes changes its callers too.
Patch::Patch(const Path& before, const Path& after) {
  std::vector<Path> files = {"bin/postgres"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(after / "lib")) {
    if (entry.path().extension() == ".so" && !entry.is_symlink())
      files.push_back(entry.path().lexically_relative(after));
  }
  for (const Path& file : files) {
    const std::map<std::string, ElfFile::Function> old = ElfFile(before / file).functions();
    for (const auto& [name, function] : ElfFile(after / file).functions()) {
      if (!old.contains(name) || old.at(name).checksum != function.checksum)
        changed_.push_back({std::filesystem::canonical(after / file), name, function});
    }
  }
}

// One that touches no memory leaves no trace, and so may have run.
StringMap Patch::facts(const Control& control, const Program& backend) const {
  constexpr std::size_t kMostNames = 8;
  Strings names;
  Strings run;
  for (const Changed& each : changed_) {
    if (names.size() < kMostNames) names.push_back(each.name);
    const auto module = std::ranges::find(
        backend.modules(), each.file, [](const Program::Module& its) { return its.library->path; });
    if (module != backend.modules().end() && run.size() < kMostNames &&
        (!each.function.has_hooks || has_run(each.function, module->bias, control)))
      run.push_back(each.name);
  }
  return {{kFunctionsChanged, std::to_string(changed_.size())},
          {kFunctionNames, join(names, " ")},
          {kFunctionsRun, join(run, " ")}};
}

}  // namespace rig::traced
