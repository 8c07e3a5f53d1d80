#include "rig/base/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "rig/base/errors.h"

namespace rig {
namespace {

// Only a process that hangs in the kernel outlasts SIGKILL, as on a dead disk.
constexpr Nanos kToDie = 10 * kSecond;

// It adds at most a few percent to a wait.
Nanos pause_after(Nanos waited) {
  return std::clamp(waited / 32, 50 * kMicrosecond, 20 * kMillisecond);
}

// Not fork(), which takes the longer the larger a sweep is. Returns an error's number.
int spawn(pid_t& pid, const Strings& command, const std::vector<int>& descriptors) {
  const int count = descriptors.size();
  std::vector<Fd> sources;  // out of the way, since a source may be another's target
  for (const int fd : descriptors) {
    if (fd >= 0 && !sources.emplace_back(fcntl(fd, F_DUPFD_CLOEXEC, count))) return errno;
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int target = 0, source = 0; target < count; ++target) {
    descriptors[target] < 0
        ? posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0)
        : posix_spawn_file_actions_adddup2(&actions, sources[source++].get(), target);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, count);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawnp(&pid, command[0].c_str(), &actions, &attributes,
                                 argv_of(command).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

Child::Child(const Strings& command, const std::vector<int>& descriptors) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // the program's orphans are ours to reap
  errno = spawn(pid_, command, descriptors);
  if (errno == EAGAIN || errno == ENOMEM)
    throw_errno("cannot fork " + command[0] + " (raise ulimit -u, or free memory)");
  if (errno != 0) throw_errno("cannot run " + command[0]);
}

Child::~Child() {
  kill(-pid_, SIGKILL);
  const auto reap_all = [&] {
    pid_t reaped = 0;
    while ((reaped = waitpid(-pid_, nullptr, WNOHANG)) > 0) {
    }
    return reaped < 0;
  };
  poll_until(reap_all, now() + kToDie);
}

std::optional<int> Child::wait(EventLoop& loop, Nanos deadline) const {
  siginfo_t end{};
  const auto has_ended = [&] {
    waitid(P_PID, pid_, &end, WEXITED | WNOWAIT | WNOHANG);
    return end.si_pid != 0;
  };
  for (const Nanos began = now(); !loop.run_until(has_ended, now() + pause_after(now() - began));) {
    if (now() >= deadline) return std::nullopt;
  }
  return wait_status_of(end);
}

Output run_command(EventLoop& loop, const Strings& command, Nanos timeout) try {
  const Fd out(memfd_create("out", MFD_CLOEXEC));
  const Fd err(memfd_create("err", MFD_CLOEXEC));
  if (!out || !err) throw_errno("cannot run " + command[0]);
  const std::optional<int> status =
      Child(command, {-1, out.get(), err.get()}).wait(loop, now() + timeout);
  if (!status) {
    throw Refusal("this has not ended after " + std::to_string(timeout / kSecond) +
                  " s; see what it does by itself: " + shell_line(command));
  }
  const auto content = [](const Fd& file) {
    std::string text(lseek(file.get(), 0, SEEK_END), '\0');
    if (pread(file.get(), text.data(), text.size(), 0) < 0) throw_errno("cannot read output");
    return text;
  };
  return {*status, content(out), content(err)};
} catch (const std::system_error& error) {
  const int cause = error.code().value();
  if (cause != ENOENT && cause != EACCES && cause != ENOEXEC) throw;
  return {W_EXITCODE(127, 0), "", error.what()};
}

Output run_command(const Strings& command) {
  EventLoop loop{EventLoop::WithoutSignals()};
  return run_command(loop, command, kForever);
}

bool poll_until(const std::function<bool()>& done, Nanos deadline) {
  sigset_t wanted;
  sigset_t before;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGINT);
  sigaddset(&wanted, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &wanted, &before);
  bool is_done = false;
  int signal = 0;
  for (const Nanos began = now(); !(is_done = done()) && signal <= 0 && now() < deadline;) {
    const timespec pause{0, pause_after(now() - began)};
    signal = sigtimedwait(&wanted, nullptr, &pause);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (signal > 0) raise(signal);
  return is_done;
}

}  // namespace rig
