#pragma once

// The shared memory through which a launcher and its workers keep in step. It is apart from the
// emulated server's, and has no lock.

#include <atomic>
#include <cstdint>

#include "procarray/counters.h"
#include "procarray/laps.h"
#include "rig/results/recorder.h"
#include "rig/scenario/limits.h"
#include "rig/workloads/workloads.h"

namespace rig {

struct Stage {
  // Counts this worker as ready, or as done with its turn. The last one rings the bell.
  void arrive();
  // Holds a backend until all `count` of its group have done their first operation, so that a
  // rate is of one operation alone. Returns when the last one came.
  Nanos wait_for_group(int group, int count);
  // Ends this process. The first message is the point's cause of failure.
  [[noreturn]] void fail(const char* message);

  // The launcher writes these while no worker runs, and then raises `turn`.
  int bell;  // an eventfd
  Nanos duration;
  Nanos turn_start;
  Nanos turn_length;
  bool cores_to_spare;
  bool is_busy;  // see Point::is_busy
  bool has_counted_groups;
  std::atomic<std::uint32_t> turn;

  std::atomic<int> awaited;          // workers yet to arrive
  std::atomic<int> counting;         // workers whose count of operations is not yet done
  std::atomic<Nanos> counted_until;  // when the last of those ended
  struct {
    std::atomic<int> arrived;
    std::atomic<std::uint32_t> is_open;
    Nanos opened;
  } barriers[kMostGroups];
  std::atomic<bool> is_failing;
  std::atomic<bool> has_failed;  // and `failure` is whole
  char failure[512];
};

// What one active worker has measured. The launcher reads it once the worker has finished.
struct alignas(128) Lane {
  struct Operation {
    Recorder recorder;
    procarray::Counters counters;
    std::array<std::uint64_t, procarray::kPhaseNames.size()> split{};
    std::uint64_t planned = 0;
    Nanos began = 0;
    Nanos ended = 0;
  };

  std::atomic<std::uint64_t> beats;  // rises while the worker makes progress
  std::atomic<Nanos> paused;         // for think_time or rate, so far
  std::atomic<Nanos> childrens_cpu;  // likewise, of processes that it forked
  std::atomic<bool> is_waiting;      // for a turn, or for good
  std::atomic<bool> has_finished;
  Operation operations[kMostOperations];
};

}  // namespace rig
