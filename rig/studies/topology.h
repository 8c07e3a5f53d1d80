#pragma once

#include <string>
#include <vector>

namespace rig {

// The CPUs that this process may use, as hwloc finds them.
struct Topology {
  struct Cpu {
    int number;
    int core;
    int chiplet;  // the CPUs that share a last-level cache
    int socket;
  };

  std::vector<Cpu> cpus;
  std::string name;
  double private_cache_bytes = 0;  // 0 if it is not known
  double shared_cache_bytes = 0;

  // How many different values the CPUs have.
  int count(int Cpu::*part) const;
};

// Throws Refusal.
Topology read_topology();

}  // namespace rig
