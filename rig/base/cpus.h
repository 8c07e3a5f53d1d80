#pragma once

#include <sys/types.h>

#include <vector>

namespace rig {

// The CPUs that this process may run on.
std::vector<int> allowed_cpus();
// In both, 0 is this process.
bool try_to_allow_cpus(pid_t pid, const std::vector<int>& cpus);
void pin_to_cpu(pid_t pid, int cpu);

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
