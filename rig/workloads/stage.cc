#include "rig/workloads/stage.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <cstring>

namespace rig {

void Stage::arrive() {
  if (awaited.fetch_sub(1) == 1) eventfd_write(bell, 1);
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
