#include "rig/engines/emulator/watchdog.h"

#include <algorithm>
#include <map>
#include <utility>

#include "rig/base/cpus.h"
#include "rig/base/errors.h"
#include "rig/base/text.h"

namespace rig {

Nanos Watchdog::Worker::cpu() const { return cpu_time(pid) + results->childrens_cpu; }

void Watchdog::watch(const Group& group, pid_t pid, const WorkerResults& results) {
  workers_.push_back({&group, pid, &results});
}

void Watchdog::restart() { last_progress_ = last_check_ = now(); }

void Watchdog::begin_measuring() {
  for (Worker& worker : workers_) worker.cpu_at_barrier = worker.cpu_at_last_check = worker.cpu();
}

Nanos Watchdog::cpu_time_of(const Group& group) const {
  Nanos sum = 0;
  for (const Worker& worker : workers_) {
    if (worker.group == &group) sum += worker.cpu() - worker.cpu_at_barrier;
  }
  return sum;
}

// Whether a worker has arrived, or every one that runs has moved on, since this was last true.
bool Watchdog::has_progressed() {
  if (const int awaited = control_.awaited; std::exchange(awaited_seen_, awaited) != awaited)
    return true;
  if (std::ranges::any_of(workers_, &Worker::has_stalled)) return false;
  bool has_moved = false;
  for (Worker& worker : workers_) {
    const std::uint64_t progress = worker.results->progress;
    has_moved |= std::exchange(worker.progress, progress) != progress;
  }
  return has_moved;
}

void Watchdog::check_starvation(bool has_stalled, Nanos since_last) {
  struct Share {
    double cpu = 0;
    int running = 0;
    bool must_finish = false;
  };
  std::map<const Group*, Share> shares;
  for (Worker& worker : workers_) {
    const Nanos before = std::exchange(worker.cpu_at_last_check, worker.cpu());
    const Nanos paused_before = std::exchange(worker.paused_at_last_check, worker.results->paused);
    const bool chose_to_pause = worker.paused_at_last_check - paused_before > since_last / 10;
    if (worker.results->is_waiting) continue;
    const Group& group = *worker.group;
    Share& share = shares[&group];
    share.cpu += worker.cpu_at_last_check - before;
    ++share.running;
    share.must_finish |= has_stalled ? worker.has_stalled() : !chose_to_pause && !group.is_timed();
  }
  for (const auto& [group, share] : shares) {
    Strings others;
    for (const auto& [other, theirs] : shares) {
      if (share.must_finish && is_starved(share.cpu / share.running, share.running,
                                          theirs.cpu / theirs.running, theirs.running))
        others.push_back(other->name);
    }
    if (others.empty()) continue;
    throw PointFailure("the group " + group->name + " was starved by " +
                       list_in_words(others, "and") + ": for " + measure_.timeout_text +
                       " it hardly ran, as when readers keep passing a writer at a lock; give " +
                       others.front() + " a think_time or a rate, or lower its count");
  }
}

void Watchdog::check() {
  const Nanos time = now();
  if (has_progressed()) last_progress_ = time;
  const bool has_stalled = time - last_progress_ >= measure_.timeout;
  if (!has_stalled && time - last_check_ < measure_.timeout) return;
  check_starvation(has_stalled, time - std::exchange(last_check_, time));
  if (!has_stalled) return;
  const auto stalled = std::ranges::find_if(workers_, &Worker::has_stalled);
  throw PointFailure("a worker" +
                     (stalled == workers_.end() ? "" : " of group " + stalled->group->name) +
                     " is stuck: no progress for " + measure_.timeout_text +
                     "; if the point is only slow, raise measure.timeout");
}

}  // namespace rig
