#include "rig/engines/postgres/guardian.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "rig/base/errors.h"
#include "rig/base/process.h"

namespace rig {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestRoot = 60;  // a socket's path has 107 bytes
constexpr Nanos kGrace = 2 * kSecond;
constexpr int kSocket = 3;  // in the guardian

struct User {
  uid_t uid;
  gid_t gid;
};

User user_for(Guardian::Role role) {
  if (geteuid() != 0 || role == Guardian::kClient) return {geteuid(), getegid()};
  const passwd* nobody = getpwnam("nobody");
  if (nobody == nullptr) {
    throw Refusal(
        "PostgreSQL cannot run as root, and there is no user `nobody`; run as another user");
  }
  return {nobody->pw_uid, nobody->pw_gid};
}

bool is_open_to_all(Path folder) {
  const auto allows = [](const Path& path, fs::perms what) {
    return (fs::status(path).permissions() & what) != fs::perms::none;
  };
  if (!allows(folder, fs::perms::others_write)) return false;
  for (; folder.has_relative_path(); folder = folder.parent_path()) {
    if (!allows(folder, fs::perms::others_exec)) return false;
  }
  return true;
}

// Backends start sessions of their own, so no process group holds them. Once the postmaster has
// gone they are our children.
void kill_children() {
  const std::string parent = " " + std::to_string(getpid()) + " ";
  std::error_code ignored;
  for (const fs::directory_entry& process : fs::directory_iterator("/proc", ignored)) {
    const pid_t pid = std::atoi(process.path().filename().c_str());
    const std::string stat = pid > 0 ? read_if_there(process.path() / "stat") : "";
    const std::size_t name_end = stat.rfind(')');  // then the state, then the parent
    if (name_end != std::string::npos && stat.compare(name_end + 3, parent.size(), parent) == 0) {
      kill(pid, SIGKILL);
    }
  }
}

// A postmaster that was killed leaves a small System V segment, which its lock file names.
void remove_interlock_segment(const Path& folder, pid_t postmaster) {
  const Strings lines = split(read_if_there(folder / "data/postmaster.pid"), '\n');
  if (lines.size() < 7) return;
  const int id = std::atoi(split(lines[6], ' ').back().c_str());
  shmid_ds segment{};
  if (shmctl(id, IPC_STAT, &segment) == 0 && segment.shm_cpid == postmaster) {
    shmctl(id, IPC_RMID, nullptr);
  }
}

// Returns once the orchestrator has hung up, with whether the program still runs.
bool keep_watch(pid_t program) {
  sigset_t child_ended;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  pollfd sources[] = {{kSocket, POLLIN}, {signalfd(-1, &child_ended, SFD_NONBLOCK), POLLIN}};
  bool is_running = true;
  while (sources[0].revents == 0) {
    poll(sources, 2, -1);
    for (signalfd_siginfo signal; read(sources[1].fd, &signal, sizeof(signal)) > 0;) {
    }
    siginfo_t end{};
    if (is_running) waitid(P_PID, program, &end, WEXITED | WNOHANG | WNOWAIT);
    if (end.si_pid != 0) {
      write_all(kSocket, std::to_string(wait_status_of(end)) + "\n");
      is_running = false;
      kill_children();  // 9.5's backends would carry on, and the point would pass
    }
  }
  return is_running;
}

// The first is PostgreSQL's immediate shutdown. A client may have been paused.
int stop_signal(Guardian::Role role) { return role == Guardian::kServer ? SIGQUIT : SIGKILL; }

void end_everything(pid_t program, int signal, bool is_running) {
  if (is_running) kill(program, signal);
  for (const Nanos end = now() + kGrace; is_running && now() < end; usleep(1000)) {
    is_running = waitpid(program, nullptr, WNOHANG) == 0;
  }
  for (pid_t reaped = 0; (reaped = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (reaped != 0) continue;
    kill_children();
    usleep(1000);
  }
}

[[noreturn]] void run_program(const std::function<void(const Path&)>& program, const Path& folder,
                              pid_t guardian, int signal) {
  die_with_parent(guardian, signal);
  reset_signals();
  const int log = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
  arrange_descriptors({-1, log, log});
  try {
    program(folder);
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, std::string("FATAL: ") + error.what() + "\n");
  }
  _exit(1);
}

// Every signal is blocked here, so only SIGKILL can keep it from cleaning up.
[[noreturn]] void guard(const std::function<void(const Path&)>& program, const Path& folder,
                        Guardian::Role role, User user, int socket) {
  setsid();
  prctl(PR_SET_NAME, "connrig-guard");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  arrange_descriptors({-1, -1, -1, socket});
  const bool has_its_user =
      geteuid() == user.uid ||
      (setgroups(0, nullptr) == 0 && setgid(user.gid) == 0 && setuid(user.uid) == 0);
  const pid_t guardian = getpid();
  const pid_t child = has_its_user && chdir(folder.c_str()) == 0 ? fork() : -1;
  if (child == 0) run_program(program, folder, guardian, stop_signal(role));
  if (child > 0) {
    write_all(kSocket, {reinterpret_cast<const char*>(&child), sizeof(child)});
    end_everything(child, stop_signal(role), keep_watch(child));
    remove_interlock_segment(folder, child);
  }
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  _exit(0);
}

}  // namespace

Path scratch_root() {
  const char* chosen = std::getenv("TMPDIR");
  std::error_code error;
  const Path folder = fs::canonical(chosen == nullptr ? "/tmp" : chosen, error);
  const bool fits = !error && folder.native().size() <= kLongestRoot &&
                    folder.native().find_first_of(",\"") == std::string::npos;
  return fits && (geteuid() != 0 || is_open_to_all(folder)) ? folder : "/tmp";
}

Guardian::Guardian(EventLoop& loop, const std::function<void(const Path&)>& program, Role role)
    : loop_(loop) {
  const User user = user_for(role);
  auto [ours, theirs] = socket_pair();
  std::string name = scratch_root() / "connrig-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno("cannot make " + name + " (set TMPDIR)");
  folder_ = name;
  pid_ = chown(name.c_str(), user.uid, user.gid) == 0 ? fork_without_signals() : -1;
  if (pid_ == 0) guard(program, folder_, role, user, theirs.get());
  if (pid_ < 0) {
    const int cause = errno;
    rmdir(name.c_str());
    errno = cause;
    throw_errno("cannot fork as the server's user (raise ulimit -u, or do not run as root)");
  }
  socket_ = std::move(ours);
  theirs.close();
  // If the guardian could not fork, there is nothing to read, and wait() says so.
  while (read(socket_.get(), &program_, sizeof(program_)) < 0 && errno == EINTR) {
  }
}

Guardian::~Guardian() {
  socket_.close();
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
  std::error_code ignored;
  fs::remove_all(folder_, ignored);  // in case somebody killed the guardian
}

std::optional<int> Guardian::wait(Nanos deadline) {
  if (status_) return status_;
  const std::optional<std::string> line = loop_.read_line(socket_.get(), received_, deadline);
  if (line && line->empty()) {
    throw PointFailure("the server's guardian could not fork, or was killed; check ulimit -u");
  }
  if (line) status_ = std::stoi(*line);
  return status_;
}

void Guardian::signal(int number) const {
  if (program_ > 0) kill(program_, number);
}

std::string Guardian::log() const { return read_if_there(folder_ / "log"); }

}  // namespace rig
