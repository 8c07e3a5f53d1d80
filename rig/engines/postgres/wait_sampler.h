#pragma once

#include <map>
#include <random>
#include <string>
#include <vector>

#include "rig/engines/postgres/real_group.h"

namespace rig {

// Looks at pg_stat_activity now and then during a turn, and counts what the active backends are
// waiting for. Each look is followed by a rest that is a hundred times as long.
class WaitSampler {
 public:
  // `prefix` is the trial's, since several may share the session.
  WaitSampler(EventLoop& loop, Connection& session, const std::string& prefix, std::uint32_t seed);

  void watch(const RealGroup& group);
  // After `until`, clients that have finished would seem to wait.
  void begin_turn(Nanos until);
  // A look that is under way is dropped, since it may have come too late. Call this as the first
  // group ends, and let the session finish.
  void end_turn();
  void add_to(Measurement& measurement) const;

 private:
  void rest();
  void look();

  EventLoop& loop_;
  Connection& session_;
  std::string statement_;
  Nanos until_ = kForever;
  std::optional<Alarm> alarm_;  // during a turn
  std::minstd_rand random_;
  std::map<pid_t, std::string> groups_;
  Nanos rest_ = 0;  // that is left; it passes only during turns
  Nanos resting_since_ = kForever;
  std::map<std::string, NumberMap> counts_;  // by group and event
  std::map<std::string, std::uint64_t> samples_;
};

}  // namespace rig
