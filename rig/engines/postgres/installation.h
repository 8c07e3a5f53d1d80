#pragma once

#include <memory>
#include <string>
#include <vector>

#include "rig/engines/postgres/guardian.h"

namespace rig {

// The binaries of one PostgreSQL build.
class Installation {
 public:
  // Throws Refusal unless the folder holds a release from 9.5 on.
  Installation(EventLoop& loop, const Path& bindir);

  // The newest where Debian's and Red Hat's packages go, or else the one on the PATH. Throws
  // Refusal.
  static Path default_bindir();

  // Where PostgreSQL's programs may be, in that order.
  static std::vector<Path> usual_bindirs();

  const Path& bindir() const { return bindir_; }
  Path postgres() const { return bindir_ / "postgres"; }
  int version() const { return version_; }
  // Why the server would not start with this setting, or nothing.
  std::string objection_to(const std::string& name, const std::string& value) const;
  // A new cluster's files, to be copied. initdb runs on the first call.
  Path pristine_data(Nanos timeout);

 private:
  EventLoop& loop_;
  Path bindir_;
  int version_ = 0;
  std::unique_ptr<Guardian> initdb_;
};

// The lines of a log that say what went wrong.
std::string trouble_in(const std::string& log);

}  // namespace rig
