#include "rig/machine/model/scheduler.h"

#include <utility>

namespace rig::sim {
namespace {

using boost::context::fiber;

constexpr Picos kMicro = 1000 * kNanosecond;
// Linux's, on a large machine; and how soon it lets a task that has woken push another aside.
constexpr Picos kSlice = 3000 * kMicro;
constexpr Picos kSliceBesideWoken = 750 * kMicro;
// Work notices this often that a sibling thread has started or stopped.
constexpr Picos kLongestStep = 25 * kMicro;

}  // namespace

Scheduler::Scheduler(const Hardware& hardware, std::uint64_t seed)
    : hardware_(hardware),
      spread_order_(hardware.spread_order()),
      shared_step_(hardware.access * hardware.sibling_slowdown),
      dice_(seed),
      agenda_(hardware.threads + 1),
      threads_(hardware.threads),
      busy_in_core_(hardware.cores),
      idle_threads_(hardware.threads) {
  for (int number = 0; number < hardware.threads; ++number)
    threads_[number].core = hardware.core_of(number);
  running = {.counters = &nobodys_};
}

Task& Scheduler::spawn(std::function<void()> body, std::size_t stack_bytes, int thread) {
  Task& task = tasks_.emplace_back();
  task.id = task.rank = std::ssize(tasks_) - 1;
  task.thread = thread;
  // Stacks of one size would all meet in a few sets of the host's cache.
  HeapStack stack{stack_bytes + task.id % 13 * 256};
  task.fiber = fiber(std::allocator_arg, stack, [this, body = std::move(body)](fiber&& from) {
    *left_ = std::move(from);
    try {
      body();
    } catch (const std::exception&) {
      failure_ = std::current_exception();
      stop();
    }
    Task& self = *running.task;
    leave_thread();
    fiber* const next = choose_next();
    left_ = &self.fiber;
    return std::move(*next);
  });
  make_ready(task, running.task != nullptr ? running.now : latest_, 0);
  return task;
}

void Scheduler::run() {
  is_stopping_ = false;
  running.task = nullptr;
  switch_away();
  if (failure_) std::rethrow_exception(failure_);
}

void Scheduler::schedule(int slot, Picos time) {
  agenda_.set(slot, time);
  running.next_other = agenda_.first_time();
}

void Scheduler::set_step() const {
  running.step = shares_its_core() ? shared_step_ : hardware_.access;
}

void Scheduler::set_alarm(Picos time, std::function<Picos()> alarm) {
  alarm_ = std::move(alarm);
  timers_.emplace(time, nullptr);
  schedule_timers();
}

void Scheduler::fire_timers() {
  const auto [time, task] = *timers_.begin();
  timers_.erase(timers_.begin());
  running.now = time;
  running.counters = &nobodys_;
  if (task != nullptr) {
    if (task->futex != nullptr) std::erase(futexes_[std::exchange(task->futex, nullptr)], task);
    make_ready(*task, time, hardware_.context_switch);
  } else {
    const std::uint64_t accesses = running.accesses;  // the alarm's own are not the machine's
    const Picos again = alarm_();
    running.accesses = accesses;
    if (idle_threads_ < hardware_.threads || !timers_.empty()) timers_.emplace(again, nullptr);
  }
  schedule_timers();
}

void Scheduler::schedule_timers() {
  schedule(hardware_.threads, timers_.empty() ? Agenda::kNever : timers_.begin()->first);
}

Task& Scheduler::without_timer(Task& task) {
  if (std::exchange(task.futex, nullptr) == nullptr) return task;
  timers_.erase(task.timer);
  schedule_timers();
  return task;
}

fiber* Scheduler::choose_next() {
  latest_ = std::max(latest_, running.now);
  while (!is_stopping_ && agenda_.first_time() < Agenda::kNever) {
    const int slot = agenda_.first_slot();
    if (slot == hardware_.threads) {
      fire_timers();
      continue;
    }
    running.now = agenda_.first_time();
    schedule(slot, Agenda::kNever);
    running.task = threads_[slot].task;
    running.counters = running.task->counters != nullptr ? running.task->counters : &nobodys_;
    running.core = threads_[slot].core;
    set_step();
    return &running.task->fiber;
  }
  running.task = nullptr;
  return &caller_;
}

void Scheduler::switch_away() {
  fiber* const own = running.task != nullptr ? &running.task->fiber : &caller_;
  fiber* const next = choose_next();
  if (next == own) return;
  ++switches_;
  left_ = own;
  fiber from = std::move(*next).resume();
  *left_ = std::move(from);
}

void Scheduler::stall_until(Picos time) {
  if (time < Agenda::kNever) {
    running.now = time;
    if (time <= running.next_other) return;
    agenda_.set(running.task->thread, time);
  }
  switch_away();
}

void Scheduler::catch_up() {
  stall_until(running.now);
  const Thread& thread = threads_[running.task->thread];
  if (has_a_rival() && running.now - thread.since >= thread.slice) take_turns();
}

// Its own thread if that is idle. Otherwise an idle one, by choice in an idle core and nearby.
int Scheduler::thread_for(const Task& task) const {
  if (task.is_pinned || idle_threads_ == 0 || threads_[task.thread].task == nullptr)
    return task.thread;
  const int chiplet = hardware_.chiplet_of(threads_[task.thread].core);
  int best = task.thread;
  int least = INT_MAX;
  for (const int number : spread_order_) {
    const Thread& thread = threads_[number];
    if (thread.task != nullptr) continue;
    const int drawbacks =
        2 * busy_in_core_[thread.core] + (hardware_.chiplet_of(thread.core) != chiplet);
    if (drawbacks == 0) return number;
    if (drawbacks < least) std::tie(best, least) = std::pair(number, drawbacks);
  }
  return best;
}

bool Scheduler::make_ready(Task& task, Picos time, Picos delay) {
  task.thread = thread_for(task);
  Thread& thread = threads_[task.thread];
  if (thread.task != nullptr) {
    thread.ready.push_back(&task);
    thread.slice = kSliceBesideWoken;
    ++ready_tasks_;
    return false;
  }
  ++turns_;
  --idle_threads_;
  ++busy_in_core_[thread.core];
  thread.task = &task;
  thread.since = std::max(time, thread.since) + delay;
  thread.slice = kSlice;
  schedule(task.thread, thread.since);
  return true;
}

// One task, from the longest queue that is longer than its own.
void Scheduler::pull_to(Thread& thread) {
  std::deque<Task*>* longest = &thread.ready;
  for (Thread& other : threads_) {
    if (other.ready.size() > longest->size() && !other.ready.front()->is_pinned)
      longest = &other.ready;
  }
  if (longest == &thread.ready) return;
  thread.ready.push_back(longest->front());
  longest->pop_front();
}

Task* Scheduler::take_ready(int number) {
  Thread& thread = threads_[number];
  if (ready_tasks_ > 0 && thread.ready.empty()) pull_to(thread);
  if (thread.ready.empty()) return nullptr;
  Task* const task = thread.ready.front();
  thread.ready.pop_front();
  --ready_tasks_;
  ++turns_;
  task->thread = number;
  return task;
}

// A busy thread pulls too, now and then. Otherwise, of nine tasks on eight threads, the same two
// would share one for good.
bool Scheduler::has_a_rival() {
  if (ready_tasks_ == 0) return false;
  Thread& thread = threads_[running.task->thread];
  if (running.now >= thread.balances_at) {
    if (std::exchange(thread.balances_at, running.now + dice_.below(2 * kSlice)) != 0)
      pull_to(thread);
  }
  return !thread.ready.empty();
}

void Scheduler::leave_thread() {
  const int number = running.task->thread;
  Thread& thread = threads_[number];
  running.task->cpu_time += running.now - thread.since;
  thread.task = take_ready(number);
  thread.since = running.now;
  thread.slice = kSlice;
  if (thread.task != nullptr) return schedule(number, thread.since += hardware_.context_switch);
  ++idle_threads_;
  --busy_in_core_[thread.core];
}

void Scheduler::take_turns() {
  Task& task = *running.task;
  leave_thread();
  make_ready(task, running.now, hardware_.context_switch);
  threads_[task.thread].slice = kSlice;
  switch_away();
}

// Backends whose work never varied would fall into step, and take turns at each line with no queue.
void Scheduler::compute(Picos length) {
  for (Picos left = length - length / 4 + dice_.below(length / 2 + 1); left > 0;) {
    const Picos part = std::min(left, kLongestStep);
    running.now += shares_its_core() ? static_cast<Picos>(part * hardware_.sibling_slowdown) : part;
    left -= part;
    if (left > 0 || running.now > running.next_other + kLongestStep) catch_up();
  }
}

void Scheduler::yield() {
  running.now += hardware_.system_call;
  if (ready_tasks_ == 0) return;
  stall_until(running.now);
  if (has_a_rival()) take_turns();
}

void Scheduler::sleep_for(Picos length) {
  stall_until(running.now + hardware_.system_call);
  timers_.emplace(running.now + std::max<Picos>(length - hardware_.system_call, 0), running.task);
  schedule_timers();
  leave_thread();
  switch_away();
}

void Scheduler::futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected,
                           Picos deadline) {
  stall_until(running.now + hardware_.system_call / 2);  // the way in
  if (word.load(std::memory_order_relaxed) == expected && running.now < deadline) {
    futexes_[&word].push_back(running.task);
    if (deadline < Agenda::kNever) {
      running.task->futex = &word;
      running.task->timer = timers_.emplace(deadline, running.task);
      schedule_timers();
    }
    leave_thread();
    switch_away();
  }
  running.now += hardware_.system_call / 2;
}

// Rousing an idle thread is what makes a wake-up dear, for both sides.
void Scheduler::futex_wake(const void* word, int waiters) {
  stall_until(running.now);
  std::vector<Task*>& sleepers = futexes_[word];
  const auto end = sleepers.begin() + std::min<std::size_t>(waiters, sleepers.size());
  if (end == sleepers.begin()) running.now += hardware_.system_call;
  for (auto task = sleepers.begin(); task != end; ++task) {
    running.now += make_ready(without_timer(**task), running.now, hardware_.wake)
                       ? hardware_.wake_call
                       : hardware_.system_call;
  }
  sleepers.erase(sleepers.begin(), end);
}

void Scheduler::release(const void* word, const std::function<Picos(Task&)>& prepare) {
  for (Task* const task : std::exchange(futexes_[word], {}))
    make_ready(without_timer(*task), prepare(*task), 0);
}

}  // namespace rig::sim
