#include "rig/base/cpus.h"

#include <sched.h>

#include <string>

#include "rig/base/files.h"

namespace rig {
namespace {

constexpr int kSets = 8192 / CPU_SETSIZE;  // the most CPUs that Linux can be built for

}  // namespace

std::vector<int> allowed_cpus() {
  cpu_set_t set[kSets];
  if (sched_getaffinity(0, sizeof(set), set) != 0) throw_errno("cannot list the CPUs");
  std::vector<int> cpus;
  for (int cpu = 0, count = CPU_COUNT_S(sizeof(set), set); std::ssize(cpus) < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof(set), set)) cpus.push_back(cpu);
  }
  return cpus;
}

bool try_to_allow_cpus(pid_t pid, const std::vector<int>& cpus) {
  cpu_set_t set[kSets] = {};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof(set), set);
  return sched_setaffinity(pid, sizeof(set), set) == 0;
}

void pin_to_cpu(pid_t pid, int cpu) {
  if (!try_to_allow_cpus(pid, {cpu})) {
    throw_errno("cannot pin a backend to CPU " + std::to_string(cpu) + " (leave out `cpus`)");
  }
}

Nanos cpu_time(pid_t pid) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) == 0) clock_gettime(clock, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

}  // namespace rig
