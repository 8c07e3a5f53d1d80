#pragma once

#include <vector>

#include "rig/measure/schedule.h"

namespace rig {

// What one backend has timed of one operation. Like its Recorder, it can live in shared memory.
struct OperationLog {
  OperationLog() = default;
  OperationLog(const Quota& quota, const Pacer& pacer);
  void end(Nanos time);

  Recorder recorder;
  std::int64_t planned = 0;
  Nanos began = 0;
  Nanos ended = 0;
  Nanos failing = 0;  // spent on operations that failed, which the recorder never saw
};

// Joins the logs of a group's backends, once the repetition is over.
Measurement join_logs(const Group& group, std::size_t operation,
                      const std::vector<const OperationLog*>& logs, const Timetable& timetable);

}  // namespace rig
