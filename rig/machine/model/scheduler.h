#pragma once

// Backends as fibers on the threads of a modelled machine, in virtual time. Each thread has a
// clock, and the one that is furthest behind runs next. This is the kernel too: it has a queue for
// each thread, time slices, timers and futexes.

#include <algorithm>
#include <atomic>
#include <bit>
#include <boost/context/fiber.hpp>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "procarray/counters.h"
#include "rig/machine/model/hardware.h"

namespace rig::sim {

// When each of up to 1024 slots is next due, and which is first. It is a tournament tree, so a
// change takes a fixed few steps with no branch to mispredict.
class Agenda {
 public:
  static constexpr int kSlotBits = 10;
  static constexpr Picos kNever = INT64_MAX >> kSlotBits;  // about two and a half hours

  explicit Agenda(unsigned slots) : leaves_(std::bit_ceil(slots)), tree_(2 * leaves_, INT64_MAX) {}

  Picos first_time() const { return tree_[1] >> kSlotBits; }
  int first_slot() const { return tree_[1] & ((1 << kSlotBits) - 1); }
  Picos time_of(int slot) const { return tree_[leaves_ + slot] >> kSlotBits; }

  void set(int slot, Picos time) {
    std::int64_t* const tree = tree_.data();
    std::int64_t key = std::min(time, kNever) << kSlotBits | slot;
    for (std::size_t node = leaves_ + slot; node > 1; node /= 2) {
      tree[node] = key;
      key = std::min(key, tree[node ^ 1]);
    }
    tree[1] = key;
  }

 private:
  std::size_t leaves_;
  std::vector<std::int64_t> tree_;
};

struct Task {
  boost::context::fiber fiber;
  int id = 0;
  int rank = 0;    // unique too, and low for the busy ones; at first its id
  int thread = 0;  // that it runs on, waits for, or last ran on
  bool is_pinned = false;
  Picos cpu_time = 0;
  procarray::Counters* counters = nullptr;
  const bool* is_timed = nullptr;  // whether its operation counts
  procarray::Waits spin_sleeps;
  // While it waits on a futex with a deadline.
  const void* futex = nullptr;
  std::multimap<Picos, Task*>::iterator timer;
};

// Fibers' stacks from `operator new`, which a program may have put in shared memory.
struct HeapStack {
  boost::context::stack_context allocate() const {
    boost::context::stack_context stack;
    stack.size = bytes;
    stack.sp = static_cast<std::byte*>(::operator new(bytes)) + bytes;
    return stack;
  }
  static void deallocate(boost::context::stack_context& stack) {
    ::operator delete(static_cast<std::byte*>(stack.sp) - stack.size);
  }

  std::size_t bytes;
};

// What the running task's every access needs. There is one, so that a hook needs no pointer to it.
struct Running {
  Picos now = 0;
  Picos step = 0;        // what an access adds to that
  Picos next_other = 0;  // when anything else is due
  std::uint64_t accesses = 0;
  Task* task = nullptr;
  procarray::Counters* counters = nullptr;  // the task's, or nobody's
  int core = 0;
};
inline Running running;

class Scheduler {
 public:
  Scheduler(const Hardware& hardware, std::uint64_t seed);

  // It will start on that thread.
  Task& spawn(std::function<void()> body, std::size_t stack_bytes, int thread);
  // Runs tasks until none can go on, or until stop(). Throws what a task has thrown. A task that
  // has not returned by then stays as it is, and is never unwound.
  void run();
  void stop() { is_stopping_ = true; }
  // It is called at that time, between tasks, and returns when it is to be called again.
  void set_alarm(Picos time, std::function<Picos()> alarm);
  // Wakes the word's sleepers at no cost, each at the time that `prepare` returns. That may move
  // it.
  void release(const void* word, const std::function<Picos(Task&)>& prepare);

  Task& task(int id) { return tasks_[id]; }
  Picos cpu_time_of(const Task& of, Picos time) const {
    const Thread& thread = threads_[of.thread];
    return of.cpu_time + (thread.task == &of ? time - thread.since : 0);
  }
  std::uint64_t switches() const { return switches_; }
  // How often a task has got a thread.
  std::uint64_t turns() const { return turns_; }
  // No thread's clock is past it.
  Picos latest() const { return latest_; }

  // The rest is for the running task.

  // Lets whatever is due earlier run first. The task may lose its thread, and come back on another.
  void catch_up();
  // It keeps its thread, and goes on at that time, or at the one that resume_at() gives it.
  void stall_until(Picos time);
  void resume_at(const Task& stalled, Picos time) { schedule(stalled.thread, time); }
  Picos resumes_at(const Task& stalled) const { return agenda_.time_of(stalled.thread); }

  // Private computing that takes this long on average, with the core to itself.
  void compute(Picos length);
  void yield();
  void sleep_for(Picos length);
  void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected,
                  Picos deadline = Agenda::kNever);
  void futex_wake(const void* word, int waiters);

 private:
  struct Thread {
    Task* task = nullptr;
    int core = 0;
    Picos since = 0;  // when the task got it, or when it fell idle
    Picos slice = 0;
    Picos balances_at = 0;
    std::deque<Task*> ready;
  };

  void schedule(int slot, Picos time);
  bool shares_its_core() const { return busy_in_core_[running.core] > 1; }
  void set_step() const;
  int thread_for(const Task& task) const;
  // Returns whether it got an idle thread, where it then starts `delay` later.
  bool make_ready(Task& task, Picos time, Picos delay);
  void pull_to(Thread& thread);
  Task* take_ready(int number);
  bool has_a_rival();
  void leave_thread();
  void take_turns();
  void fire_timers();
  void schedule_timers();
  Task& without_timer(Task& task);
  boost::context::fiber* choose_next();
  void switch_away();

  const Hardware& hardware_;
  const std::vector<int> spread_order_;
  const Picos shared_step_;
  Rng dice_;
  Agenda agenda_;  // a slot for each thread, and then one for the timers
  std::deque<Task> tasks_;
  std::vector<Thread> threads_;
  std::vector<int> busy_in_core_;
  int idle_threads_;
  int ready_tasks_ = 0;
  std::multimap<Picos, Task*> timers_;  // a null task is the alarm
  std::function<Picos()> alarm_;
  std::unordered_map<const void*, std::vector<Task*>> futexes_;
  boost::context::fiber caller_;           // of run()
  boost::context::fiber* left_ = nullptr;  // where the fiber that has just switched away belongs
  std::uint64_t switches_ = 0;
  std::uint64_t turns_ = 0;
  Picos latest_ = 0;
  bool is_stopping_ = false;
  std::exception_ptr failure_;
  procarray::Counters nobodys_;
};

}  // namespace rig::sim
