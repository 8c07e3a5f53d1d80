#include "rig/engines/emulator/crowd.h"

#include <sched.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "procarray/shm/wakeup.h"
#include "procarray/snapshots/simd.h"
#include "rig/base/cpus.h"
#include "rig/base/errors.h"
#include "rig/base/process.h"
#include "rig/engines/designs_of.h"
#include "rig/workloads/worker.h"

namespace rig {
namespace {

constexpr procarray::Oid kFirstGroupOid = 16384;
constexpr procarray::Oid kFirstOwnOid = 32768;
constexpr int kForksBetweenChecks = 256;
constexpr std::size_t kFirstLane = (sizeof(Stage) / alignof(Lane) + 1) * alignof(Lane);

void add_lane(const Lane::Operation& lane, Measurement& measurement) {
  lane.recorder.add_to(measurement);
  measurement.planned_ops += lane.planned;
  for (const procarray::CounterField& field : procarray::kCounterFields) {
    measurement.counters[std::string(field.name)] += lane.counters.*field.member;
  }
  if (std::ranges::max(lane.split) == 0) return;
  for (std::size_t phase = 0; phase < lane.split.size(); ++phase) {
    measurement.split[std::string(procarray::kPhaseNames[phase])] += lane.split[phase];
  }
}

std::vector<int> xid_holders(const std::vector<Group>& groups) {
  std::vector<int> holders;
  holders.reserve(groups.size());
  for (const Group& group : groups)
    holders.push_back(workload_of(group).needs(group).keeps_xid ? group.count() : 0);
  return holders;
}

}  // namespace

Crowd::Crowd(const Point& point, std::uint32_t seed)
    : point_(point),
      seed_(seed),
      backends_(point.backends()),
      groups_(point.groups()),
      cluster_(config_for(point)),
      backend_(cluster_),
      idle_start_backwards_(
          reverse_slots_if_quadratic(cluster_, point.backends() - point.active_backends())),
      xid_order_(xid_holders(groups_), seed),
      stage_memory_(kFirstLane + point.active_backends() * sizeof(Lane)),
      stage_(*reinterpret_cast<Stage*>(stage_memory_.data())),
      lanes_(reinterpret_cast<Lane*>(stage_memory_.data() + kFirstLane), point.active_backends()),
      bell_(eventfd(0, EFD_NONBLOCK)),
      launcher_(getpid()),
      member_memory_(point.backends() * sizeof(Member)),
      members_(reinterpret_cast<Member*>(member_memory_.data()), 0),
      watchdog_(stage_, point.settings.value("measure.timeout")) {
  if (!bell_) throw_errno("cannot open an eventfd (raise ulimit -n)");
  cluster_.fill(point.settings.number("server.fill"));
  stage_.bell = bell_.get();
  stage_.duration = point.settings.integer("measure.duration");
  stage_.is_busy = point.is_busy;
  stage_.cores_to_spare = lanes_.size() <= allowed_cpus().size() && !point.pins_two_to_one_cpu();
  madvise(member_memory_.data(), member_memory_.size(), MADV_DONTFORK);
}

Crowd::~Crowd() {
  for (const Member& member : members_) {
    if (member.pid != 0) kill(member.pid, SIGKILL);
  }
  // By id, since a wait for any child searches all that are left.
  for (const Member& member : members_) {
    if (member.pid != 0) waitpid(member.pid, nullptr, 0);
  }
}

void Crowd::fork_groups(bool idle, const std::function<void()>& between) {
  stage_.awaited = idle ? point_.backends() - lanes_.size() : lanes_.size();
  Lane* lane = lanes_.data();
  procarray::Oid first_oid = kFirstOwnOid;
  const int groups = std::ssize(groups_);
  for (int step = 0; step < groups; ++step) {
    const int number = idle && idle_start_backwards_ ? groups - 1 - step : step;
    const Group& group = groups_[number];
    if (group.is_idle() != idle) continue;
    const Needs needs = workload_of(group).needs(group);
    const int count = group.count();
    if (needs.operations > 0) stage_.counting += count;
    stage_.has_counted_groups |= needs.operations > 0;
    for (int index = 0; index < count; ++index, first_oid += needs.relations) {
      const pid_t pid = fork();
      if (pid == 0) work(number, index, idle ? nullptr : lane, first_oid);
      if (pid < 0) {
        throw_errno("cannot fork worker " + std::to_string(members_.size() + 1) + " of " +
                    std::to_string(point_.backends()) + " (raise ulimit -u, or free memory)");
      }
      members_ = {members_.data(), members_.size() + 1};
      members_.back() = {pid, number};
      if (!idle) watchdog_.watch(group, pid, *lane++);
      if (members_.size() % kForksBetweenChecks == 0) between();
    }
  }
}

// An idle worker writes to as few pages as it can: each is one more copy, times thousands.
void Crowd::work(int number, int index, Lane* lane, procarray::Oid first_oid) try {
  die_with_parent(launcher_, SIGKILL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  // Or else the orchestrator would not see the end of a killed launcher's output.
  close(STDIN_FILENO);
  close(STDOUT_FILENO);
  prctl(PR_SET_NAME, lane == nullptr ? "connrig-idle" : "connrig-active");
  const Group& group = groups_[number];
  if (const std::vector<int> cpus = group.cpus(); !cpus.empty())
    pin_to_cpu(0, cpus[index % cpus.size()]);

  backend_.attach();
  Worker worker{cluster_,  backend_, stage_, group, nullptr, seed_, kFirstGroupOid + number,
                first_oid, backends_};
  if (lane == nullptr) {
    xid_order_.in_turn(number, index, [&] { workload_of(group).emulate(worker); });
    stage_.arrive();
  } else {
    cluster_.segment().touch();
    worker.seed = procarray::hash_words(seed_, lane - lanes_.data());
    worker.recent_xid = backend_.xid();
    backend_.commit();
    Meter meter(stage_, *new (lane) Lane(), backend_,
                Pacer(group, index, stage_.duration, worker.seed), number, group.count());
    worker.meter = &meter;
    workload_of(group).emulate(worker);
    backend_.commit();
    meter.finish();
  }
  for (;;) backend_.sleep();
} catch (const std::exception& error) {
  stage_.fail(error.what());
}

void Crowd::begin_turn(Nanos length, Nanos duration) {
  if (stage_.turn == 0) {
    idle_cpu_at_start_ = idle_cpu_time();
    watchdog_.begin_measuring();
  }
  stage_.awaited = lanes_.size();
  stage_.turn_length = length;
  stage_.duration = duration;
  stage_.turn_start = now();
  ++stage_.turn;
  procarray::futex_wake(stage_.turn);
}

Nanos Crowd::quietest() const {
  Nanos best = kForever;
  for (const Lane& lane : lanes_) best = std::min(best, lane.operations[0].recorder.quietest());
  return best;
}

void Crowd::keep_idle_to(const std::vector<int>& cpus) const {
  for (const Member& member : members_.first(members_.size() - lanes_.size()))
    try_to_allow_cpus(member.pid, cpus);
}

bool Crowd::has_finished() const {
  return std::ranges::all_of(lanes_, [](const Lane& lane) { return lane.has_finished.load(); });
}

void Crowd::check_workers() {
  int status = 0;
  const pid_t pid = waitpid(-1, &status, WNOHANG | WUNTRACED);
  if (pid <= 0) return;
  Member& member = *std::ranges::find(members_, pid, &Member::pid);
  if (!WIFSTOPPED(status)) member.pid = 0;
  std::string cause = "a worker of group " + groups_[member.group].name + " ";
  if (WIFEXITED(status) && stage_.has_failed)
    throw PointFailure(cause + "failed: " + stage_.failure);
  cause += describe_status(status);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    cause += "; if nobody did that, see whether the kernel ran out of memory";
  }
  throw PointFailure(cause);
}

void Crowd::check_attached() {
  check_workers();
  const int attached = cluster_->proc_array->size();
  if (attached != point_.backends()) {
    throw PointFailure(std::to_string(attached) + " of " + std::to_string(point_.backends()) +
                       " backends are attached; this is a bug in a workload or a design");
  }
}

std::vector<pid_t> Crowd::active_pids() const {
  std::vector<pid_t> pids;
  for (const Member& member : members_.last(lanes_.size())) pids.push_back(member.pid);
  return pids;
}

Nanos Crowd::idle_cpu_time() const {
  Nanos sum = 0;
  for (const Member& member : members_.first(members_.size() - lanes_.size()))
    sum += cpu_time(member.pid);
  return sum;
}

Repetition Crowd::result() const {
  Repetition result;
  result.usage = {{"shared_bytes", cluster_->bytes},
                  {"idle_cpu_ns", idle_cpu_time() - idle_cpu_at_start_}};
  const procarray::Config& config = cluster_.config();
  result.server = design_keys(config);
  result.server["server.release"] = emulated_release(point_);
  if (config.procarray == "simd") {
    result.server["server.simd"] =
        config.simd == "auto" ? procarray::available_simd_kernels().front() : config.simd;
  }

  const Nanos deadline =
      stage_.has_counted_groups ? stage_.counted_until.load() : stage_.turn_start + stage_.duration;
  std::span<const Lane> rest = lanes_;
  for (const Group& group : groups_) {
    if (group.is_idle()) continue;
    const std::span<const Lane> lanes = rest.first(group.count());
    rest = rest.subspan(group.count());
    const std::vector<std::string>& operations = workload_of(group).operations;
    double lifetimes = 0;
    for (const Lane& lane : lanes)
      lifetimes += lane.operations[operations.size() - 1].ended - stage_.turn_start;
    for (std::size_t operation = 0; operation < operations.size(); ++operation) {
      Measurement measurement{group.name, operations[operation]};
      if (stage_.is_busy) measurement.cpu_share = watchdog_.cpu_time_of(group) / lifetimes;
      Window window(point_, group, is_timed(group), deadline);
      for (const Lane& lane : lanes) {
        const Lane::Operation& part = lane.operations[operation];
        add_lane(part, measurement);
        window.add(part.began, part.ended, part.recorder);
      }
      measurement.window_ns = window.length();
      result.measurements.push_back(std::move(measurement));
    }
  }
  return result;
}

}  // namespace rig
