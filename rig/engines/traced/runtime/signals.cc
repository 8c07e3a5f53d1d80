// Signals, timers and clocks. In a session a signal is a bit in its target's Process, which raises
// it on itself when it has the turn. So masks, handlers and signalfd work as they always do.

#include <execinfo.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <bit>
#include <cerrno>
#include <cstdio>
#include <ctime>

#include "rig/engines/traced/runtime/machine.h"
#include "rig/engines/traced/runtime/process.h"

extern "C" {
[[gnu::weak]] const char* pgstat_get_wait_event_type(std::uint32_t event);
[[gnu::weak]] const char* pgstat_get_wait_event(std::uint32_t event);
}

namespace rig::traced {
namespace {

std::array<struct sigaction, 32> servers_actions;
bool has_handled = false;

void on_signal(int signal, siginfo_t* info, void* context) {
  if (signal == SIGQUIT && control->phase != Control::kFree) _exit(2);
  if (self.is_inside) {
    self.process->signals |= std::uint64_t{1} << signal;
    control->has_outside_signals = true;
    return;
  }
  has_handled = true;
  const struct sigaction& action = servers_actions[signal];
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, info, context)
                                      : action.sa_handler(signal);
}

void save_stack(int /*signal*/) {
  self.process->depth = backtrace(self.process->stack.data(), self.process->stack.size());
}

// It stays for a moment, so that the orchestrator can see which libraries it has.
void on_crash(int signal) {
  save_stack(signal);
  self.process->crash_signal = signal;
  sleep(2);
  std::signal(signal, SIG_DFL);
  raise(signal);
}

void answer_question(int /*signal*/) {
  Question& question = control->question;
  const auto or_empty = [](const char* text) { return text != nullptr ? text : ""; };
  if (pgstat_get_wait_event != nullptr) {
    std::snprintf(question.answer.data(), question.answer.size(), "%s:%s",
                  or_empty(pgstat_get_wait_event_type(question.event)),
                  or_empty(pgstat_get_wait_event(question.event)));
  }
  question.is_answered = true;
}

void handle(int signal, void (*handler)(int), int flags) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(signal, &action, nullptr);
}

// The kernel's SIGCHLD comes in this host's time, and the children must have gone by ours.
void await_exits() {
  for (Process& process : control->used()) {
    if (process.state != Process::kExited) continue;
    siginfo_t end;
    waitid(P_PID, process.pid, &end, WEXITED | WNOWAIT);
    process.state = Process::kUnused;
  }
}

Nanos from_timeval(const timeval& time) {
  return time.tv_sec * kSecond + time.tv_usec * kMicrosecond;
}
timeval to_timeval(Nanos time) { return {time / kSecond, time % kSecond / kMicrosecond}; }

Nanos to_real_time = 0;  // from CLOCK_MONOTONIC

}  // namespace

void install_handlers() {
  static std::array<char, 1 << 16> room;  // since a stack may have overflowed
  const stack_t other_stack{.ss_sp = room.data(), .ss_size = room.size()};
  sigaltstack(&other_stack, nullptr);
  backtrace(self.process->stack.data(), 1);  // the first call loads a library
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGABRT}) handle(signal, on_crash, SA_ONSTACK);
  handle(
      interrupt_signal(), [](int) {}, 0);
  handle(stack_signal(), save_stack, SA_RESTART);
  handle(question_signal(), answer_question, SA_RESTART);
  timeval time{};
  gettimeofday(&time, nullptr);
  to_real_time = from_timeval(time) - now();
}

bool deliver_signals() {
  const int error = errno;
  std::uint64_t signals = self.process->signals == 0 ? 0 : self.process->signals.exchange(0);
  if (is_in_session() && server_time() >= self.alarm) {
    self.alarm = kForever;
    signals |= std::uint64_t{1} << SIGALRM;
  }
  if ((signals >> SIGCHLD & 1) != 0) await_exits();
  has_handled = false;
  // A handler may not return.
  for (; signals != 0; signals = self.process->signals.exchange(0)) {
    self.process->signals |= signals & (signals - 1);
    raise(std::countr_zero(signals));
  }
  errno = error;
  return has_handled;
}

void take_over_timer() {
  const itimerval none{};
  itimerval old{};
  setitimer(ITIMER_REAL, &none, &old);
  self.alarm =
      from_timeval(old.it_value) == 0 ? kForever : server_time() + from_timeval(old.it_value);
}

void hand_back_timer() {
  if (self.alarm == kForever) return;
  const itimerval timer{.it_value = to_timeval(std::max(self.alarm - server_time(), kMicrosecond))};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

int WRAPPED(sigaction)(int signal, const struct sigaction* action, struct sigaction* old) {
  if (control == nullptr || signal <= 0 || signal >= std::ssize(servers_actions))
    return sigaction(signal, action, old);
  if (old != nullptr) *old = servers_actions[signal];
  if (action == nullptr) return 0;
  struct sigaction ours = servers_actions[signal] = *action;
  if (action->sa_handler != SIG_IGN && action->sa_handler != SIG_DFL) {
    ours.sa_sigaction = on_signal;
    ours.sa_flags |= SA_SIGINFO;
  }
  return sigaction(signal, &ours, nullptr);
}

// A backend's process group is itself, and programs that it waits for.
int WRAPPED(kill)(pid_t pid, int signal) {
  const int target = is_in_session() && signal != 0 && signal != SIGKILL
                         ? Machine::current().process_with(std::abs(pid))
                         : -1;
  if (target < 0 || target == self.index) return kill(pid, signal);
  control->processes[target].signals |= std::uint64_t{1} << signal;
  note({.number = static_cast<std::uint32_t>(target), .kind = Event::kSignal});
  return 0;
}

int WRAPPED(setitimer)(__itimer_which_t which, const itimerval* timer, itimerval* old) {
  if (!is_in_session() || which != ITIMER_REAL) return setitimer(which, timer, old);
  self.alarm =
      from_timeval(timer->it_value) == 0 ? kForever : server_time() + from_timeval(timer->it_value);
  return 0;
}

int WRAPPED(clock_gettime)(clockid_t clock, timespec* time) {
  if (control == nullptr || (clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME))
    return clock_gettime(clock, time);
  const Nanos at = server_time() + (clock == CLOCK_REALTIME ? to_real_time : 0);
  *time = {at / kSecond, at % kSecond};
  return 0;
}

int WRAPPED(gettimeofday)(timeval* time, void* zone) {
  if (control == nullptr) return gettimeofday(time, zone);
  *time = to_timeval(server_time() + to_real_time);
  return 0;
}

time_t WRAPPED(time)(time_t* copy) {
  if (control == nullptr) return time(copy);
  const time_t seconds = (server_time() + to_real_time) / kSecond;
  if (copy != nullptr) *copy = seconds;
  return seconds;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace rig::traced
