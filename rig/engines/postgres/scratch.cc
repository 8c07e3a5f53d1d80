#include "rig/engines/postgres/scratch.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "rig/base/errors.h"
#include "rig/base/log.h"
#include "rig/base/text.h"

namespace rig {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kLongestRoot = 60;  // a socket's path has 107 bytes
constexpr std::string_view kPattern = "connrig-XXXXXX";
constexpr char kMark[] = "made-by-connrig";

// On a shared disk, a folder's lock says nothing to another host.
std::string mark_of_this_host() {
  utsname system{};
  uname(&system);
  return std::string(system.nodename) + "\n";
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

std::string objection_to_root(const Path& folder) {
  if (folder.native().size() > kLongestRoot)
    return "it is too long for a socket's path; use at most " + std::to_string(kLongestRoot) +
           " bytes";
  if (folder.native().find_first_of(",\"") != std::string::npos)
    return "a server cannot take a comma or a quote in it; use a plainer name";
  if (geteuid() == 0 && !is_open_to_all(folder))
    return "the server runs as `nobody`, who cannot write there; give it mode 1777, inside folders "
           "that all may enter";
  return "";
}

Fd open_folder(const Path& folder) {
  return Fd(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// Stays that folder, even if its owner puts a link in its place.
Path path_of(const Fd& folder) { return "/proc/self/fd/" + std::to_string(folder.get()); }

// Up to 9.6. The last semaphore of each set has a magic value, which its maker was the last to
// change.
void remove_semaphores(pid_t postmaster, uid_t owner) {
  constexpr int kMagic = 537;
  if (kill(postmaster, 0) == 0 || errno != ESRCH) return;  // the id may be a new server's
  for (const std::string& line : split(read_if_there("/proc/sysvipc/sem"), '\n')) {
    int id = 0;
    int count = 0;
    uid_t uid = 0;
    if (std::sscanf(line.c_str(), "%*d %d %*o %d %u", &id, &count, &uid) == 3 && uid == owner &&
        semctl(id, count - 1, GETVAL) == kMagic && semctl(id, count - 1, GETPID) == postmaster)
      semctl(id, 0, IPC_RMID);
  }
}

// The server's lock file names its process, negated in single-user mode, and its segment.
void remove_system_v_objects(const Path& folder, uid_t owner) {
  const Strings lines = split(read_if_there(folder / "data/postmaster.pid"), '\n');
  const pid_t postmaster = std::abs(std::atoi(lines[0].c_str()));
  if (lines.size() < 7 || postmaster == 0) return;
  const int id = std::atoi(split(lines[6], ' ').back().c_str());
  shmid_ds segment{};
  if (shmctl(id, IPC_STAT, &segment) == 0 && segment.shm_cpid == postmaster &&
      segment.shm_perm.cuid == owner && segment.shm_nattch == 0)
    shmctl(id, IPC_RMID, nullptr);
  remove_semaphores(postmaster, owner);
}

// The mark goes last, so that a later run can go on from wherever this one is killed.
bool remove_open_folder(const Path& folder, const Fd& opened) {
  struct stat status {};
  if (fstat(opened.get(), &status) != 0) return false;
  remove_system_v_objects(path_of(opened), status.st_uid);
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_of(opened), error)) {
    if (entry.path().filename() != kMark) fs::remove_all(entry.path(), error);
    if (error) return false;
  }
  unlinkat(opened.get(), kMark, 0);
  return rmdir(folder.c_str()) == 0;
}

}  // namespace

User servers_user() {
  if (geteuid() != 0) return {geteuid(), getegid()};
  const passwd* nobody = getpwnam("nobody");
  if (nobody == nullptr) {
    throw Refusal(
        "PostgreSQL cannot run as root, and there is no user `nobody`; run as another user");
  }
  return {nobody->pw_uid, nobody->pw_gid};
}

Path scratch_root() {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen == nullptr || *chosen == '\0') return "/tmp";
  std::error_code error;
  Path folder = fs::canonical(chosen, error);
  const std::string objection =
      error ? error.message() + "; make that folder" : objection_to_root(folder);
  if (objection.empty()) return folder;
  if (static bool has_warned = false; !std::exchange(has_warned, true))
    log_warning("clusters go under /tmp, and not under TMPDIR, " + in_quotes(chosen) + ": " +
                objection);
  return "/tmp";
}

Scratch::Scratch(User owner) {
  std::string name = scratch_root() / kPattern;
  if (mkdtemp(name.data()) == nullptr) throw_errno("cannot make " + name + " (set TMPDIR)");
  folder = name;
  lock = open_folder(folder);
  flock(lock.get(), LOCK_EX);  // where that fails, it fails for a later run too
  const Fd mark(openat(lock.get(), kMark, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (mark && write_all(mark.get(), mark_of_this_host()) &&
      fchown(lock.get(), owner.uid, owner.gid) == 0)
    return;
  const int cause = errno;
  remove_scratch(folder);
  errno = cause;
  throw_errno("cannot give " + name + " to the server's user (set TMPDIR, or do not run as root)");
}

void remove_scratch(const Path& folder) { remove_open_folder(folder, open_folder(folder)); }

bool remove_if_abandoned(const Path& folder) {
  const Fd opened = open_folder(folder);
  struct stat status {};
  if (!opened || fstat(opened.get(), &status) != 0) return errno == ENOENT;
  const bool is_ours = (status.st_uid == geteuid() || status.st_uid == servers_user().uid) &&
                       (status.st_mode & 0777) == 0700 &&
                       fs::is_regular_file(fs::symlink_status(path_of(opened) / kMark)) &&
                       read_if_there(path_of(opened) / kMark) == mark_of_this_host();
  return is_ours && flock(opened.get(), LOCK_EX | LOCK_NB) == 0 &&
         remove_open_folder(folder, opened);
}

void remove_abandoned_scratch() {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(scratch_root(), ignored)) {
    const std::string name = entry.path().filename();
    if (name.size() == kPattern.size() && name.starts_with("connrig-") &&
        fs::exists(entry.path() / kMark, ignored) && remove_if_abandoned(entry.path()))
      log_info("removed " + printable(entry.path().native()) + ", which a killed run had left");
  }
}

}  // namespace rig
