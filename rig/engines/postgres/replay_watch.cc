#include "rig/engines/postgres/replay_watch.h"

#include "rig/base/cpus.h"
#include "rig/measure/operation_log.h"

namespace rig {

void ReplayWatch::begin() {
  standby_.catch_up();
  cpu_ = -cpu_time(startup_);
  began_ = now();
}

void ReplayWatch::end() {
  ended_ = now();
  standby_.catch_up();
  lag_ = now() - ended_;
  cpu_ += cpu_time(startup_);
}

Measurement ReplayWatch::measurement(const Point& point,
                                     const std::vector<Measurement>& others) const {
  Measurement all = replay_of(point, others, cpu_);
  all.lag_ns = lag_;
  all.primary_ns = ended_ - began_;
  return all;
}

}  // namespace rig
