#pragma once

// The functions in which two traced builds differ, and whether a workload runs them.

#include "rig/engines/traced/control.h"
#include "rig/engines/traced/symbols/program.h"

namespace rig::traced {

class Patch {
 public:
  // Each is the prefix of a traced server.
  Patch(const Path& before, const Path& after);

  // After a session that `notes_code`. See kFunctionsChanged.
  StringMap facts(const Control& control, const Program& backend) const;

 private:
  struct Changed {
    Path file;
    std::string name;
    ElfFile::Function function;
  };

  std::vector<Changed> changed_;
};

}  // namespace rig::traced
