#pragma once

// Small loops that each time one thing that the host's hardware or kernel does, in nanoseconds.
// None of them runs an algorithm of PostgreSQL's.

#include <cstddef>

namespace rig {

// On the calling thread's CPU.
double time_access();
double time_atomic();
double time_pause();
double time_system_call();

struct MissTimes {
  double alone;        // each load needs the last one's result
  double in_sequence;  // one line after another
};
// Of loads from this much memory.
MissTimes time_misses(std::size_t bytes);

// Between two threads on one CPU, beyond the system call.
double time_context_switch(int cpu);

struct WakeTimes {
  double call;  // that the waker spends
  double wake;  // from the call's start until the sleeper runs
};
WakeTimes time_wake(int waker, int sleeper);

// For each line of an array that another CPU has just written.
double time_transfers_in_sequence(int reader, int writer);

}  // namespace rig
