#include "rig/engines/emulator/worker_pool.h"

#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "procarray/shm/wakeup.h"
#include "rig/base/cpus.h"
#include "rig/base/errors.h"
#include "rig/base/process.h"
#include "rig/engines/emulated_config.h"
#include "rig/measure/join_results.h"
#include "rig/workloads/worker.h"

namespace rig {
namespace {

constexpr int kForksBetweenChecks = 16;  // few, since a slow fork must not seem a stuck launcher
constexpr int kLeastCrowdForTwo = 256;
constexpr int kMostHelpers = 3;
constexpr std::size_t kResultsOffset =
    (sizeof(ControlBlock) / alignof(WorkerResults) + 1) * alignof(WorkerResults);

int idle_backends(const Point& point, bool on_standby) {
  int sum = 0;
  for (const Group& group : point.groups)
    sum += group.is_idle() && group.is_on_standby == on_standby ? group.count : 0;
  return sum;
}

}  // namespace

WorkerPool::WorkerPool(const Point& point, std::uint32_t seed)
    : point_(point),
      seed_(seed),
      backends_(point.backends()),
      groups_(point.groups),
      cluster_(config_for(point)),
      standby_(point.has_standby ? std::make_unique<Standby>(point, cluster_) : nullptr),
      backend_(cluster_),
      idle_start_backwards_(reverse_slots_if_quadratic(cluster_, idle_backends(point, false))),
      xid_order_(groups_, seed),
      control_memory_(kResultsOffset + point.active_backends() * sizeof(WorkerResults)),
      control_(*reinterpret_cast<ControlBlock*>(control_memory_.data())),
      results_(reinterpret_cast<WorkerResults*>(control_memory_.data() + kResultsOffset),
               point.active_backends()),
      all_arrived_(eventfd(0, EFD_NONBLOCK)),
      launcher_(getpid()),
      member_memory_((point.backends() + kMostHelpers) * sizeof(Member)),
      members_(reinterpret_cast<Member*>(member_memory_.data()), 0),
      clone_flags_(SIGCHLD | CLONE_PARENT_SETTID),
      watchdog_(control_, point.measure) {
  if (!all_arrived_) throw_errno("cannot open an eventfd (raise ulimit -n)");
  for (const Group& group : groups_) {
    work_.emplace_back(group.work);
    emulate_.push_back(workload_of(group).emulate);
  }
  cluster_.fill(point.server.fill);
  if (standby_) {
    standby_backend_.emplace(standby_->cluster());
    reverse_slots_if_quadratic(standby_->cluster(),
                               idle_backends(point, true) + 1);  // and the startup process
  }
  control_.all_arrived_eventfd = all_arrived_.get();
  control_.timetable.prepare(point);
  control_.timetable.may_spin =
      results_.size() + point.has_standby <= allowed_cpus().size() && !point.pins_two_to_one_cpu();
  madvise(member_memory_.data(), member_memory_.size(), MADV_DONTFORK);
}

WorkerPool::~WorkerPool() {
  end_forker();                   // first, or it could fork a worker that the loop below has passed
  std::signal(SIGCHLD, SIG_IGN);  // so each reaps itself, on whichever CPU
  for (const Member& member : members_) {
    if (member.pid != 0) kill(member.pid, SIGKILL);
  }
  // By id, since a wait for any child searches all that are left.
  for (const Member& member : members_) {
    if (member.pid != 0) waitpid(member.pid, nullptr, 0);
  }
}

std::span<WorkerPool::Member> WorkerPool::add_members(int count) {
  members_ = {members_.data(), members_.size() + count};
  return members_.last(count);
}

// Starting a crowd costs little but page faults. A child has one for each page of data that it
// writes, and for each 64 kB of code that it enters. So there is a bare clone, which leaves libc's
// state alone, as one thread may; and syscall() in place of wrappers that lie far apart.
// The kernel writes the pid before the child runs, so no child is ever unknown to the launcher.
bool WorkerPool::fork_member(Member& member, int group, const char* name) {
  char title[16] = {};
  std::string_view(name).copy(title, sizeof(title) - 1);
  member.group = group;
  const long pid = syscall(SYS_clone, clone_flags_, nullptr, &member.pid, nullptr, nullptr);
  if (pid < 0) {
    throw_errno("cannot fork worker " + std::to_string(&member - members_.data() + 1) + " of " +
                std::to_string(point_.backends()) + " (raise ulimit -u, or free memory)");
  }
  if (pid > 0) return false;
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  if (syscall(SYS_getppid) != launcher_) _exit(1);
  const std::uint64_t no_signals = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &no_signals, nullptr, sizeof(no_signals));
  // Or else the orchestrator would not see the end of a killed launcher's output.
  syscall(SYS_close, STDIN_FILENO);
  syscall(SYS_close, STDOUT_FILENO);
  syscall(SYS_prctl, PR_SET_NAME, title);
  return true;
}

void WorkerPool::fork_startup() {
  if (!fork_member(add_members(1)[0], kHelper, "connrig-startup")) return;
  try {
    standby_->replay();
  } catch (const std::exception& error) {
    control_.fail(error.what());
  }
}

void WorkerPool::fork_writer() {
  control_.awaited = 1;
  if (!fork_member(add_members(1)[0], kHelper, "connrig-idle")) return;
  try {
    standby_->write_rows(backend_);
  } catch (const std::exception& error) {
    control_.fail(error.what());
  }
  control_.arrive();
  for (;;) pause();
}

void WorkerPool::fork_groups(bool idle, const std::function<void()>& between) {
  const int count = idle ? point_.backends() - results_.size() : results_.size();
  control_.awaited = count;
  if (idle && count >= kLeastCrowdForTwo && allowed_cpus().size() > 1) {
    forker_ = add_members(1).data();
    madvise(member_memory_.data(), member_memory_.size(), MADV_DOFORK);
    const bool is_forker = fork_member(*forker_, kForker, "connrig-forker");
    madvise(member_memory_.data(), member_memory_.size(), MADV_DONTFORK);
    if (is_forker) {
      clone_flags_ |= CLONE_PARENT;  // so that the launcher hears of their deaths
      try {
        fork_untaken(add_members(count), idle, [] {});
      } catch (const std::exception& error) {
        control_.fail(error.what());
      }
      for (;;) pause();
    }
  }
  fork_untaken(add_members(count), idle, between);
}

void WorkerPool::fork_untaken(std::span<Member> members, bool idle,
                              const std::function<void()>& between) {
  WorkerResults* results = results_.data();
  procarray::Oid first_oid = kFirstOwnOid;
  Member* member = members.data();
  int forks = 0;
  const int groups = std::ssize(groups_);
  for (int step = 0; step < groups; ++step) {
    const int number = idle && idle_start_backwards_ ? groups - 1 - step : step;
    const Group& group = groups_[number];
    if (group.is_idle() != idle) continue;
    for (int index = 0; index < group.count;
         ++index, ++member, first_oid += group.needs.relations) {
      if (member->is_taken.exchange(true)) continue;
      if (fork_member(*member, number, idle ? "connrig-idle" : "connrig-active"))
        work(number, index, idle ? nullptr : results, first_oid);
      if (!idle) watchdog_.watch(group, member->pid, *results++);
      if (++forks % kForksBetweenChecks == 0) between();
    }
  }
}

void WorkerPool::end_forker() {
  if (forker_ == nullptr || forker_->pid == 0) return;
  kill(forker_->pid, SIGKILL);
  waitpid(std::exchange(forker_->pid, 0), nullptr, 0);
}

// An idle worker writes to as few pages as it can: each is one more copy, times thousands.
void WorkerPool::work(int number, int index, WorkerResults* results, procarray::Oid first_oid) try {
  const Group& group = groups_[number];
  if (!group.cpus.empty()) pin_to_cpu(0, group.cpus[index % group.cpus.size()]);

  const procarray::Cluster& cluster = group.is_on_standby ? standby_->cluster() : cluster_;
  procarray::Backend& backend =
      group.is_on_standby && standby_backend_ ? *standby_backend_ : backend_;
  backend.attach();
  Worker worker{cluster,   backend,  group, nullptr, seed_, kFirstGroupOid + number,
                first_oid, backends_};
  if (results == nullptr) {
    xid_order_.in_turn(number, index, [&] { emulate_[number](worker); });
    control_.arrive();
  } else {
    cluster.segment().touch();
    if (cluster.standby() != nullptr) cluster.standby()->segment().touch();  // for the WAL
    worker.seed = procarray::hash_words(seed_, results - results_.data());
    run_active(worker, point_, index, control_, *new (results) WorkerResults(), work_[number]);
  }
  for (;;) backend.sleep();
} catch (const std::exception& error) {
  control_.fail(error.what());
}

void WorkerPool::begin_turn(Nanos length, bool runs_on) {
  if (control_.turns == 0) {
    idle_cpu_at_start_ = idle_cpu_time();
    watchdog_.begin_measuring();
    if (standby_) standby_->begin_measuring(members_.front().pid);
  }
  control_.awaited = results_.size();
  control_.timetable.begin_turn(now(), length, runs_on);
  ++control_.turns;
  procarray::futex_wake(control_.turns);
}

Nanos WorkerPool::best_reference_ns() const {
  Nanos best = kForever;
  for (const WorkerResults& results : results_)
    best = std::min(best, results.operations[0].log.recorder.best_reference_ns());
  return best;
}

void WorkerPool::keep_idle_to(const std::vector<int>& cpus) const {
  for (const Member& member : members_) {
    if (is_idle(member)) try_to_allow_cpus(member.pid, cpus);
  }
}

bool WorkerPool::has_finished() const {
  return std::ranges::all_of(
      results_, [](const WorkerResults& results) { return results.has_finished.load(); });
}

void WorkerPool::check_workers() {
  int status = 0;
  const pid_t pid = waitpid(-1, &status, WNOHANG | WUNTRACED);
  if (pid <= 0) return;
  Member& member = *std::ranges::find(members_, pid, &Member::pid);
  if (!WIFSTOPPED(status)) member.pid = 0;
  std::string cause = member.group == kHelper ? "a process of the standby "
                      : member.group == kForker
                          ? "the process that helps to fork the crowd "
                          : "a worker of group " + groups_[member.group].name + " ";
  if (WIFEXITED(status) && control_.has_failed)
    throw PointFailure(cause + "failed: " + control_.failure);
  cause += describe_status(status);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    cause += "; if nobody did that, see whether the kernel ran out of memory";
  }
  throw PointFailure(cause);
}

void WorkerPool::check_attached() {
  check_workers();
  const int attached =
      cluster_->proc_array->size() + (standby_ ? standby_->cluster()->proc_array->size() : 0);
  if (attached != point_.backends()) {
    throw PointFailure(std::to_string(attached) + " of " + std::to_string(point_.backends()) +
                       " backends are attached; this is a bug in a workload or a design");
  }
}

std::vector<pid_t> WorkerPool::active_pids() const {
  std::vector<pid_t> pids;
  for (const Member& member : members_.last(results_.size())) pids.push_back(member.pid);
  if (point_.replay()) pids.push_back(members_.front().pid);
  return pids;
}

Nanos WorkerPool::idle_cpu_time() const {
  Nanos sum = 0;
  for (const Member& member : members_) sum += is_idle(member) ? cpu_time(member.pid) : 0;
  return sum;
}

Repetition WorkerPool::result() const {
  Repetition result;
  result.usage = {{kSharedBytes, cluster_->bytes},
                  {kCacheResets, cluster_->queue->resets()},
                  {kIdleCpu, idle_cpu_time() - idle_cpu_at_start_}};
  result.server = describe_server(point_, cluster_.config());
  result.measurements =
      join_results(point_, cluster_, control_.timetable, results_,
                   [&](const Group& group) { return watchdog_.cpu_time_of(group); });
  if (!standby_) return result;
  result.usage[kSharedBytes] += standby_->cluster()->bytes;
  result.usage[kCacheResets] += standby_->cluster()->queue->resets();
  Nanos ended = 0;
  auto worker = results_.begin();
  for (const Group& group : groups_) {
    for (int i = 0; i < group.count && !group.is_idle(); ++i, ++worker) {
      if (group.is_replayed())
        ended = std::max(ended, worker->operations[group.workload.operations.size() - 1].log.ended);
    }
  }
  if (point_.replay())
    result.measurements.push_back(
        standby_->measurement(result.measurements, control_.timetable.turn_start, ended));
  return result;
}

}  // namespace rig
