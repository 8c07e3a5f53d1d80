#pragma once

#include <sys/types.h>

#include <atomic>
#include <optional>
#include <span>

#include "procarray/shm/segment.h"

namespace rig {

// The launcher's child processes. Destroying it kills and reaps them.
class Children {
 public:
  struct Child {
    pid_t pid;                   // 0 until it is forked, and once it is reaped
    int group;                   // or kHelper or kForker
    std::atomic<bool> is_taken;  // by whichever of the launcher and the forker will fork it
  };
  static constexpr int kHelper = -1;  // of the standby
  static constexpr int kForker = -2;

  struct Change {
    int group;
    int status;  // as waitpid() gives it
  };

  explicit Children(int workers);
  ~Children();

  std::span<Child> add(int count);
  std::span<const Child> all() const { return children_; }

  // Each returns whether this is the child. What the forker forks is the launcher's child too.
  bool fork(Child& child, int group, const char* name);
  bool fork_forker();
  void end_forker();

  // Of a child that has ended or stopped, if one has.
  std::optional<Change> poll();

 private:
  int workers_;
  pid_t launcher_;
  // Only the forker inherits this mapping, so that a worker's fork has none of it to copy.
  procarray::Segment memory_;
  std::span<Child> children_;
  Child* forker_ = nullptr;
  int clone_flags_;
};

}  // namespace rig
