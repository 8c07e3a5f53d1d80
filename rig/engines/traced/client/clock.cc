// Preloaded into pgbench, which has a thread for each client. Each thread gets a clock of its own,
// which moves only by its sleeps, and in a session with its backend's. So pgbench's \sleep, --rate
// and log all work in virtual time.

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/time.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "rig/engines/traced/control.h"

#define REAL(name)                                     \
  reinterpret_cast<decltype(&(name))>([] {             \
    static void* const real = dlsym(RTLD_NEXT, #name); \
    return real;                                       \
  }())

extern "C" int PQbackendPID(const void* connection);  // NOLINT(readability-identifier-naming)

namespace rig::traced {
namespace {

Control* control = nullptr;
int group = 0;

struct Client {
  Link* link = nullptr;
  Nanos clock = 1'000'000'000 * kSecond;
  Nanos offset = 0;  // of that, from the server's
  bool is_in_session = false;
};
[[gnu::tls_model("initial-exec")]] thread_local Client client;

[[gnu::constructor]] void attach() {
  const int file = open(std::getenv(kControlVariable), O_RDWR | O_CLOEXEC);
  control = static_cast<Control*>(
      mmap(nullptr, sizeof(Control), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  group = std::atoi(std::getenv(kGroupVariable));
  unsetenv("LD_PRELOAD");  // for \shell
}

// Until the backend has news, or this time on the client's clock has come, or the session is over.
void leave_turn(Nanos until) {
  Link& link = *client.link;
  link.due = until == kForever ? kForever : until - client.offset;
  link.turn.set_and_wake(Link::kServers);
  link.turn.wait_while(Link::kServers);
  if (client.is_in_session) client.clock = std::max(client.clock, link.clock + client.offset);
  client.is_in_session &= link.turn == Link::kClients;
}

// A line "@ NANOSECONDS" in the log tells how far this clock is ahead of the server's from then on.
void end_transaction(std::FILE* log) {
  Link& link = *client.link;
  link.group = group + 1;
  ++link.transactions;
  while (link.transactions >= control->groups[group].quota) {
    leave_turn(kForever);
    if (client.is_in_session || link.turn != Link::kClients) continue;
    client.is_in_session = true;
    take_turns_on(control->session.cpu);
    client.offset = (client.clock - link.clock) / kMicrosecond * kMicrosecond + kMicrosecond;
    client.clock = link.clock + client.offset;
    std::fprintf(log, "@ %" PRId64 "\n", client.offset);
  }
}

// `attempt` is as for the server's waits.
int wait_for(Nanos length, bool has_sources, auto attempt) {
  const Nanos deadline = length < 0 ? kForever : client.clock + length;
  while (client.is_in_session) {
    if (const int result = has_sources ? attempt(false) : 0; result != 0) return result;
    if (client.clock >= deadline) return 0;
    leave_turn(deadline);
  }
  if (has_sources) return attempt(true);
  client.clock = std::max(client.clock, deadline);
  return 0;
}

Nanos length_of(const timespec* time) {
  return time == nullptr ? -1 : time->tv_sec * kSecond + time->tv_nsec;
}

}  // namespace
}  // namespace rig::traced

using namespace rig;          // NOLINT(google-build-using-namespace)
using namespace rig::traced;  // NOLINT(google-build-using-namespace)

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier,
// readability-inconsistent-declaration-parameter-name)
extern "C" {

void* PQconnectdbParams(const char* const* keys, const char* const* values, int expands) {
  void* const connection = REAL(PQconnectdbParams)(keys, values, expands);
  const pid_t pid = PQbackendPID(connection);
  for (Process& process : control->used()) {
    if (process.pid == pid && process.state != Process::kUnused) client.link = &process.client;
  }
  return connection;
}

// pgbench ends each line of its log so.
int fputc(int letter, std::FILE* file) {
  const int result = REAL(fputc)(letter, file);
  if (letter == '\n' && file != stdout && file != stderr && client.link != nullptr)
    end_transaction(file);
  return result;
}

int clock_gettime(clockid_t /*clock*/, timespec* time) noexcept {
  *time = {client.clock / kSecond, client.clock % kSecond};
  return 0;
}

int gettimeofday(timeval* time, void* /*zone*/) noexcept {
  *time = {client.clock / kSecond, client.clock % kSecond / kMicrosecond};
  return 0;
}

int ppoll(pollfd* sources, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  const timespec none{};
  return wait_for(length_of(timeout), count > 0, [&](bool may_block) {
    return REAL(ppoll)(sources, count, may_block ? timeout : &none, mask);
  });
}

int poll(pollfd* sources, nfds_t count, int timeout) {
  const timespec length{timeout / 1000, timeout % 1000 * kMillisecond};
  return ppoll(sources, count, timeout < 0 ? nullptr : &length, nullptr);
}

int __ppoll_chk(pollfd* sources, nfds_t count, const timespec* timeout, const sigset_t* mask,
                std::size_t /*room*/) {
  return ppoll(sources, count, timeout, mask);
}

int nanosleep(const timespec* length, timespec* /*left*/) {
  return wait_for(length_of(length), false, [](bool) { return 0; });
}

// It only sleeps with this.
int select(int /*count*/, fd_set* /*reads*/, fd_set* /*writes*/, fd_set* /*errors*/,
           timeval* timeout) {
  const timespec length{timeout->tv_sec, timeout->tv_usec * kMicrosecond};
  return nanosleep(&length, nullptr);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier,
// readability-inconsistent-declaration-parameter-name)
