#pragma once

// A traced server with its crowd and its clients, ready for sessions.

#include <deque>

#include "rig/engines/postgres/crowd.h"
#include "rig/engines/traced/clients.h"
#include "rig/engines/traced/patch.h"
#include "rig/engines/traced/symbols/layout.h"

namespace rig::traced {

// The stand-in for one group's private time.
struct Work {
  Prices prices{};
  double nanoseconds = 0;  // that they give one client for an operation
  std::string source;      // see Measurement::work_source
};

class Stage {
 public:
  // `work` is by group; one that it lacks has prices of zero.
  Stage(EventLoop& loop, Libraries& libraries, std::shared_ptr<Crowd> crowd, const Pgbench& pgbench,
        const Point& point, std::map<std::string, Work> work, std::uint32_t seed);

  // A session for each factor of the machine's latencies. The first gives the result, and the
  // others its reruns. `patch` may be null.
  Repetition run(const std::vector<double>& factors, const Patch* patch);
  // Of the first group, in the last session.
  const Tally& tally() const { return conductor_.control().groups.front().tally; }

 private:
  struct Measured {
    Nanos opened;
    Nanos closed;
    std::vector<Tally> tallies;
  };

  void warm_up(int sessions);
  Measured run_session(double factor, bool is_first);
  void describe_session(const Patch* patch, Repetition& result);
  std::string note_on(const Field& field);
  std::vector<Measurement> measurements_of(const Measured& session);

  EventLoop& loop_;
  Libraries& libraries_;
  std::shared_ptr<Crowd> crowd_;  // outlives the rest
  const Pgbench& pgbench_;
  const Point& point_;
  std::map<std::string, Work> work_;
  std::uint32_t seed_;
  Conductor conductor_;
  Timetable timetable_{};
  std::deque<Clients> clients_;
};

}  // namespace rig::traced
