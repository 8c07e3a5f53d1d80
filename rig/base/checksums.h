#pragma once

#include <map>
#include <string>

#include "rig/base/files.h"

namespace rig {

// Tells one build of a program from another. A file is read again only if it has been touched.
class Checksums {
 public:
  // Throws Refusal if the file cannot be read.
  const std::string& of(const Path& file);

 private:
  struct Known {
    std::string stamp;
    std::string checksum;
  };
  std::map<Path, Known> known_;
};

}  // namespace rig
