#include "rig/workloads/stage.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <cstring>

#include "procarray/shm/wakeup.h"

namespace rig {

void Stage::arrive() {
  if (awaited.fetch_sub(1) == 1) eventfd_write(bell, 1);
}

Nanos Stage::wait_for_group(int group, int count) {
  auto& barrier = barriers[group];
  if (++barrier.arrived == count) {
    barrier.opened = now();
    barrier.is_open = 1;
    procarray::futex_wake(barrier.is_open);
  }
  while (barrier.is_open == 0) procarray::futex_wait(barrier.is_open, 0);
  return barrier.opened;
}

void Stage::fail(const char* message) {
  if (!is_failing.exchange(true)) {
    std::strncpy(failure, message, sizeof(failure) - 1);
    has_failed = true;
  }
  while (!has_failed) usleep(1000);  // or else the launcher might read half a message
  _exit(1);
}

}  // namespace rig
