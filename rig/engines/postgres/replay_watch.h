#pragma once

#include <vector>

#include "rig/engines/postgres/admin.h"

namespace rig {

// Times a real standby's replay: by its startup process's CPU time, or by the clock if that is
// stopped until the primary has finished. It asks the standby nothing while the primary works,
// since a query there could delay replay.
class ReplayWatch {
 public:
  ReplayWatch(Admin& standby, bool is_afterwards)
      : standby_(standby), startup_(standby.startup_pid()), is_afterwards_(is_afterwards) {}

  pid_t startup() const { return startup_; }
  // Both wait until the standby has caught up.
  void begin();
  void end();

  Measurement measurement(const Point& point, const std::vector<Measurement>& others) const;

 private:
  Admin& standby_;
  pid_t startup_;
  bool is_afterwards_;
  Nanos began_ = 0;
  Nanos ended_ = 0;
  Nanos lag_ = 0;
  Nanos cpu_ = 0;
};

}  // namespace rig
