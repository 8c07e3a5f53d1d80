#pragma once

// What this machine is, and what it has to spare.

#include <string>
#include <vector>

#include "rig/base/files.h"
#include "rig/results/samples.h"

namespace rig {

enum class Resource { kProcesses, kDescriptors, kMemory, kAddressSpace, kPromised, kHugePages };

struct Limit {
  Resource resource;
  double available;
  std::string source;  // "kernel.pid_max"
  std::string remedy;
};

// `root` holds proc/ and sys/. Tests give a folder of their own.
Host describe_host(const Path& root = "/");
std::vector<Limit> read_limits(const Path& root = "/");

// Raises the soft limits on processes and descriptors to the hard ones.
void raise_soft_limits();

}  // namespace rig
