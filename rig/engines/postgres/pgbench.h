#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "rig/engines/postgres/connection.h"
#include "rig/engines/postgres/guardian.h"
#include "rig/engines/postgres/installation.h"
#include "rig/engines/postgres/real_group.h"
#include "rig/run/workloads/sql_plan.h"
#include "rig/scenario/point.h"

namespace rig {

// One run of the program. It names the server, and so is not for reports.
struct PgbenchJob {
  std::string key;  // of the scenario, for its errors
  Address address;
  Strings options;
  std::vector<Script> scripts;
  int logs = 0;  // see Pgbench::log_of
  bool logs_to_files = false;
  std::function<void()> before_exec = [] {};
};

// The pgbench program, which drives every server of a run.
class Pgbench {
 public:
  // The newest in these folders. The installed one is also a candidate if none of those can count
  // failures. Throws Refusal.
  Pgbench(EventLoop& loop, const std::vector<Path>& bindirs);

  const Path& path() const { return program_.path; }
  const std::string& release() const { return program_.release; }  // "18.1"
  bool counts_failures() const;

  // "KEY: why", or nothing. Throws Refusal for a script that pgbench cannot read.
  std::string unsupported(const Point& point);

  std::unique_ptr<Guardian> start(const PgbenchJob& job) const;
  // The named pipe, or the file, into which one of its threads logs each transaction.
  static Path log_of(const Path& folder, pid_t pid, int thread);
  // The first error that it has printed, in the user's terms; or nothing.
  static std::string complaint_of(const PgbenchJob& job, const Guardian& run);
  // Returns false at the deadline. Throws PointFailure if it ends with an error.
  static bool await_end(const PgbenchJob& job, Guardian& run, Nanos deadline);

 private:
  void check_scripts(const std::string& key, const std::vector<Script>& scripts,
                     const std::string& protocol);

  EventLoop& loop_;
  ClientProgram program_;
  std::set<Strings> checked_;
};

// It runs until it gets SIGALRM.
PgbenchJob job_for(const Pgbench& pgbench, const Placement& place, const PgbenchPlan& plan);

// Starts pgbench for a group. It runs from then on, and a window of its run is measured.
std::unique_ptr<RealGroup> start_pgbench(const Pgbench& pgbench, const Placement& place);

}  // namespace rig
