#pragma once

#include <sys/types.h>

#include <vector>

namespace rig {

// The CPUs that this process may run on.
std::vector<int> allowed_cpus();
// In both, 0 is this process.
bool try_to_allow_cpus(pid_t pid, const std::vector<int>& cpus);
void pin_to_cpu(pid_t pid, int cpu);

}  // namespace rig
