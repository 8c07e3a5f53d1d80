#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rig/base/event_loop.h"
#include "rig/base/process.h"

namespace rig {

// A program in a process group of its own, so that Ctrl-C reaches only us. Destroying this kills
// and reaps the whole group. If we are killed, the program must notice that by itself.
class Child {
 public:
  // `descriptors` are as for arrange_descriptors(). Throws std::system_error.
  Child(const Strings& command, const std::vector<int>& descriptors);
  Child(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  // Its wait status, or nothing if it still runs at the deadline. It stays unreaped, so its id
  // cannot pass to a stranger.
  std::optional<int> wait(EventLoop& loop, Nanos deadline) const;

 private:
  pid_t pid_ = 0;
};

struct Output {
  int status;  // an exit with 127 if there is no such program
  std::string out;
  std::string err;
};
// Runs a short command to its end. Throws Refusal if that takes too long.
Output run_command(EventLoop& loop, const Strings& command, Nanos timeout = 30 * kSecond);
// With no deadline, for a process that is itself being watched.
Output run_command(const Strings& command);

// For destructors, which must not run the event loop's callbacks. Asks until the answer is yes.
// Returns false at the deadline, or at SIGINT or SIGTERM, which the loop then still hears.
bool poll_until(const std::function<bool()>& done, Nanos deadline);

}  // namespace rig
