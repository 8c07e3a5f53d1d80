#include "rig/engines/postgres/replay_watch.h"

#include <algorithm>
#include <csignal>

#include "rig/base/cpus.h"
#include "rig/run/measure/operation_log.h"

namespace rig {

// With nothing to replay, the startup process holds no lock when it is stopped.
void ReplayWatch::begin() {
  standby_.await_replay(standby_.flush_primary());
  if (is_afterwards_) kill(startup_, SIGSTOP);
  cpu_ = -cpu_time(startup_);
  began_ = now();
}

void ReplayWatch::end() {
  ended_ = now();
  const std::string target = standby_.flush_primary();
  const Nanos since = is_afterwards_ ? now() : ended_;
  if (is_afterwards_) kill(startup_, SIGCONT);
  standby_.await_replay(target);
  lag_ = now() - since;
  cpu_ += cpu_time(startup_);
}

Measurement ReplayWatch::measurement(const Point& point,
                                     const std::vector<Measurement>& others) const {
  Measurement all = replay_of(point, others, is_afterwards_ ? lag_ : cpu_);
  all.figures["lag_ns"] = lag_;
  all.figures["primary_ns"] = ended_ - began_;
  if (is_afterwards_) all.figures["replay_waited_ns"] = std::max<Nanos>(lag_ - cpu_, 0);
  return all;
}

}  // namespace rig
