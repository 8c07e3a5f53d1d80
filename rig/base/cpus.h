#pragma once

#include <sys/types.h>

#include <vector>

#include "rig/base/clock.h"

namespace rig {

// The CPUs that this process may run on.
std::vector<int> allowed_cpus();
// In both, 0 is this process.
bool try_to_allow_cpus(pid_t pid, const std::vector<int>& cpus);
void pin_to_cpu(pid_t pid, int cpu);

// The CPU time that a process has used, or 0 if it has gone.
Nanos cpu_time(pid_t pid);

// Keeps this process to some CPUs for as long as it lives.
class Confinement {
 public:
  explicit Confinement(const std::vector<int>& cpus) { try_to_allow_cpus(0, cpus); }
  Confinement(const Confinement&) = delete;
  ~Confinement() { try_to_allow_cpus(0, before_); }

 private:
  std::vector<int> before_ = allowed_cpus();
};

}  // namespace rig
