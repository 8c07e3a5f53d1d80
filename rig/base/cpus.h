#pragma once

#include <sys/types.h>

#include <vector>

namespace rig {

// The CPUs that this process may run on.
std::vector<int> allowed_cpus();
// 0 is this process.
void pin_to_cpu(pid_t pid, int cpu);

}  // namespace rig
