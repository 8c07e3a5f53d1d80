// Where a process waits: for a latch, a semaphore, a time or its client.

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "rig/engines/traced/runtime/process.h"

extern "C" [[gnu::weak]] const char* const MyProc;  // NOLINT(readability-identifier-naming)

namespace rig::traced {
namespace {

int client_socket = -1;
bool awaits_client = false;
bool has_news = false;  // for the client

std::uint32_t wait_event() {
  const bool is_known = control->wait_event_offset != 0 && &MyProc != nullptr && MyProc != nullptr;
  const std::uint32_t event =
      is_known ? *reinterpret_cast<const std::uint32_t*>(MyProc + control->wait_event_offset) : 0;
  return std::exchange(self.has_just_paused, false) ? Tally::kSpinSleep : event;
}

// Returns whether anything has happened.
bool let_client_run() {
  Link& link = self.process->client;
  if (!awaits_client || link.group == 0 || (!has_news && server_time() < link.due)) return false;
  if (std::exchange(has_news, false)) await({.kind = Event::kRoundTrip});
  if (!is_in_session()) return true;
  link.clock = server_time();
  link.turn.set_and_wake(Link::kClients);
  link.turn.wait_while(Link::kClients);
  return true;
}

// Unless it is in a session by then, the orchestrator may interrupt the wait, to gather it.
bool waits_for_real() {
  if (control != nullptr && !is_in_session() && control->phase == Control::kGathering &&
      !self.is_inside) {
    has_news = false;
    park();
    return false;
  }
  return !is_in_session();
}

int really(auto call) {
  if (control == nullptr) return call();
  self.process->state = Process::kWaiting;
  const int result = call();
  self.process->state = Process::kBusy;
  return result;
}

// `attempt` makes the real call, which may block if it is told so, and returns 0 if nothing is
// ready.
int wait_for(Nanos length, auto attempt) {
  if (waits_for_real()) return really([&] { return attempt(true); });
  const Nanos deadline = length < 0 ? kForever : server_time() + length;
  while (is_in_session() && !deliver_signals()) {
    // Until the client has had its turn, only a signal can have come.
    if (has_news && self.process->signals == 0 && let_client_run()) continue;
    if (const int result = attempt(false); result != 0) return result;
    if (let_client_run()) continue;
    if (server_time() >= deadline) return 0;
    const Link& link = self.process->client;
    const Nanos due = awaits_client && link.group != 0 ? link.due : kForever;
    await({.value = static_cast<std::uint64_t>(std::min({deadline, self.alarm, due})),
           .number = wait_event(),
           .kind = Event::kSleep});
  }
  errno = EINTR;
  return -1;
}

Nanos from_milliseconds(int timeout) { return timeout < 0 ? -1 : timeout * kMillisecond; }

void note_semaphore(sem_t* semaphore, const void* site) {
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(semaphore) - counter.shared_base;
  if (offset < counter.shared_bytes) note_shared(offset, 4, Event::kAtomic, site);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

int WRAPPED(epoll_wait)(int set, epoll_event* events, int most, int timeout) {
  return wait_for(from_milliseconds(timeout), [&](bool may_block) {
    return epoll_wait(set, events, most, may_block ? timeout : 0);
  });
}

int WRAPPED(poll)(pollfd* sources, nfds_t count, int timeout) {
  return wait_for(from_milliseconds(timeout),
                  [&](bool may_block) { return poll(sources, count, may_block ? timeout : 0); });
}

// The server waits for nothing but to read.
int WRAPPED(select)(int count, fd_set* reads, fd_set* writes, fd_set* errors, timeval* timeout) {
  const fd_set wanted = reads != nullptr ? *reads : fd_set{};
  return wait_for(
      timeout == nullptr ? -1 : timeout->tv_sec * kSecond + timeout->tv_usec * kMicrosecond,
      [&](bool may_block) {
        timeval none{};
        if (reads != nullptr) *reads = wanted;
        return may_block || count > 0
                   ? select(count, reads, writes, errors, may_block ? timeout : &none)
                   : 0;
      });
}

int WRAPPED(nanosleep)(const timespec* length, timespec* left) {
  if (left != nullptr && left != length) *left = {};
  return wait_for(length->tv_sec * kSecond + length->tv_nsec,
                  [&](bool may_block) { return may_block ? nanosleep(length, left) : 0; });
}

int WRAPPED(sem_wait)(sem_t* semaphore) {
  if (control == nullptr) return sem_wait(semaphore);
  note_semaphore(semaphore, SITE);
  self.process->on_semaphore_since = server_time();
  while (sem_trywait(semaphore) != 0) {
    if (waits_for_real()) {
      if (really([&] { return sem_wait(semaphore); }) == 0) break;
    } else if (is_in_session() && sem_trywait(semaphore) == 0) {
      break;
    } else if (is_in_session()) {
      await({.value = reinterpret_cast<std::uintptr_t>(semaphore),
             .number = wait_event(),
             .kind = Event::kAwaitPost});
      note_semaphore(semaphore, SITE);
    }
  }
  self.process->on_semaphore_since = 0;
  return 0;
}

int WRAPPED(sem_trywait)(sem_t* semaphore) {
  note_semaphore(semaphore, SITE);
  return sem_trywait(semaphore);
}

// The waiter must not find the post before its time.
int WRAPPED(sem_post)(sem_t* semaphore) {
  note_semaphore(semaphore, SITE);
  await({.kind = Event::kCatchUp});
  const int result = sem_post(semaphore);
  note({.value = reinterpret_cast<std::uintptr_t>(semaphore), .kind = Event::kPost});
  return result;
}

ssize_t WRAPPED(recv)(int socket, void* buffer, std::size_t size, int flags) {
  if (std::exchange(client_socket, socket) != socket && control != nullptr) {
    int type = 0;
    socklen_t length = sizeof(type);
    if (getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &length) == 0 && type == SOCK_DGRAM)
      control->collector = self.index;
  }
  const ssize_t result = recv(socket, buffer, size, flags);
  awaits_client = result < 0;
  has_news |= result > 0;  // there is room for the rest of a long request
  return result;
}

ssize_t WRAPPED(send)(int socket, const void* buffer, std::size_t size, int flags) {
  note_range(buffer, size, false, SITE);
  const ssize_t result = send(socket, buffer, size, flags);
  if (socket != client_socket) {
    if (is_in_session() && control->collector != 0)
      note({.number = control->collector, .kind = Event::kSignal});
    return result;
  }
  awaits_client = result < 0;
  has_news = true;
  return result;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace rig::traced
