#pragma once

// Reads what perf prints.

#include <string>

#include "rig/results/samples.h"

namespace rig {

// Of an event as perf names it: "cycles:u", or "cpu_core/cycles/u". Without the right to watch the
// kernel, perf adds that by itself.
bool omits_kernel(const std::string& event);

// From `perf stat -x,`. task-clock becomes nanoseconds.
void read_perf_stat(const std::string& text, Profile& profile);

// From `perf script -F comm,ip,sym`, with the outermost frame first.
NumberMap fold_stacks(const std::string& text);

// A C++ symbol without its namespaces of no interest, template arguments and parameters.
std::string short_symbol(const std::string& symbol);

}  // namespace rig
