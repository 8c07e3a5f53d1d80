#pragma once

#include "rig/engines/postgres/admin.h"

namespace rig {

// Times a real standby's replay by its startup process's CPU time. It asks the standby nothing
// while the primary works, since a query there could delay replay.
class ReplayWatch {
 public:
  explicit ReplayWatch(Admin& standby) : standby_(standby), startup_(standby.startup_pid()) {}

  pid_t startup() const { return startup_; }
  // Both wait until the standby has caught up.
  void begin();
  void end();
  Measurement measurement(const Point& point, const std::vector<Measurement>& others) const;

 private:
  Admin& standby_;
  pid_t startup_;
  Nanos began_ = 0;
  Nanos ended_ = 0;
  Nanos lag_ = 0;
  Nanos cpu_ = 0;
};

}  // namespace rig
