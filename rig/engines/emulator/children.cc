#include "rig/engines/emulator/children.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdint>
#include <string>
#include <utility>

#include "rig/base/files.h"

namespace rig {
namespace {

constexpr int kMostOthers = 3;  // the forker, and the standby's two helpers

// libc has the kernel note the CPU in a page of ours, which parent and child would then both copy
// after each fork. Nothing here reads it. If this fails, forks are only slower.
void unregister_rseq() {
  syscall(SYS_rseq, static_cast<char*>(__builtin_thread_pointer()) + __rseq_offset,
          std::max<unsigned>(__rseq_size, sizeof(struct rseq)), RSEQ_FLAG_UNREGISTER, RSEQ_SIG);
}

}  // namespace

Children::Children(int workers)
    : workers_(workers),
      launcher_(getpid()),
      memory_((workers + kMostOthers) * sizeof(Child)),
      children_(reinterpret_cast<Child*>(memory_.data()), 0),
      clone_flags_(SIGCHLD | CLONE_PARENT_SETTID) {
  madvise(memory_.data(), memory_.size(), MADV_DONTFORK);
  unregister_rseq();
}

Children::~Children() {
  end_forker();                   // first, or it could fork a worker that the loop below has passed
  std::signal(SIGCHLD, SIG_IGN);  // so each reaps itself, on whichever CPU
  for (const Child& child : children_) {
    if (child.pid != 0) kill(child.pid, SIGKILL);
  }
  // By id, since a wait for any child searches all that are left.
  for (const Child& child : children_) {
    if (child.pid != 0) waitpid(child.pid, nullptr, 0);
  }
}

std::span<Children::Child> Children::add(int count) {
  children_ = {children_.data(), children_.size() + count};
  return children_.last(count);
}

// Starting a crowd costs little but page faults. A child has one for each page of data that it
// writes, and for each 64 kB of code that it enters. So there is a bare clone, which leaves libc's
// state alone, as one thread may; and syscall() in place of wrappers that lie far apart.
// The kernel writes the pid before the child runs, so no child is ever unknown to the launcher.
bool Children::fork(Child& child, int group, const char* name) {
  char title[16] = {};
  std::string_view(name).copy(title, sizeof(title) - 1);
  child.group = group;
  const long pid = syscall(SYS_clone, clone_flags_, nullptr, &child.pid, nullptr, nullptr);
  if (pid < 0) {
    throw_errno("cannot fork worker " + std::to_string(&child - children_.data() + 1) + " of " +
                std::to_string(workers_) + " (raise ulimit -u, or free memory)");
  }
  if (pid > 0) return false;
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  if (syscall(SYS_getppid) != launcher_) _exit(1);
  const std::uint64_t no_signals = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &no_signals, nullptr, sizeof(no_signals));
  // Or else the orchestrator would not see the end of a killed launcher's output. The forker has
  // closed them already, and a failure would write to errno's page.
  if ((clone_flags_ & CLONE_PARENT) == 0) {
    syscall(SYS_close, STDIN_FILENO);
    syscall(SYS_close, STDOUT_FILENO);
  }
  syscall(SYS_prctl, PR_SET_NAME, title);
  return true;
}

bool Children::fork_forker() {
  forker_ = add(1).data();
  madvise(memory_.data(), memory_.size(), MADV_DOFORK);
  const bool is_forker = fork(*forker_, kForker, "connrig-forker");
  madvise(memory_.data(), memory_.size(), MADV_DONTFORK);
  if (is_forker) clone_flags_ |= CLONE_PARENT;  // so that the launcher hears of their deaths
  return is_forker;
}

void Children::end_forker() {
  if (forker_ == nullptr || forker_->pid == 0) return;
  kill(forker_->pid, SIGKILL);
  waitpid(std::exchange(forker_->pid, 0), nullptr, 0);
}

std::optional<Children::Change> Children::poll() {
  int status = 0;
  const pid_t pid = waitpid(-1, &status, WNOHANG | WUNTRACED);
  if (pid <= 0) return std::nullopt;
  Child& child = *std::ranges::find(children_, pid, &Child::pid);
  if (!WIFSTOPPED(status)) child.pid = 0;
  return Change{child.group, status};
}

}  // namespace rig
