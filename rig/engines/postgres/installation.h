#pragma once

#include <memory>
#include <string>
#include <vector>

#include "rig/engines/postgres/address.h"
#include "rig/engines/postgres/guardian.h"
#include "rig/scenario/point.h"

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
  Path pristine_data(Nanos timeout, bool has_checksums = false);

 private:
  EventLoop& loop_;
  Path bindir_;
  int version_ = 0;
  std::unique_ptr<Guardian> initdb_[2];  // without checksums, and with them
};

// In the prefix of `connrig build`.
inline constexpr char kBuildFolder[] = "connrig-build";
inline constexpr char kCommitFile[] = "commit";  // in that
// To a server's facts, if that file has it.
void add_commit(const Path& bindir, std::map<std::string, std::string>& facts);

// A client, such as psql.
struct ClientProgram {
  // Takes that of the folder, if it is there and is newer.
  void consider(EventLoop& loop, const Path& folder, const std::string& name);
  // For the new process that is to be this program. The password goes to its environment, since
  // anybody can read a command line.
  std::string pass(Address address) const;

  Path path;
  std::string release;  // "18.1"
  int major = 0;
};

// Whether the point's cluster is to have data checksums. No release's default counts, or 17 and 18
// would differ by that too.
bool wants_checksums(const Point& point);

// The lines of a log that say what went wrong.
std::string trouble_in(const std::string& log);

}  // namespace rig
