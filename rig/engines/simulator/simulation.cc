#include "rig/engines/simulator/simulation.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <stdexcept>

#include "rig/engines/ramp_up.h"
#include "rig/engines/simulator/hot_lines.h"
#include "rig/engines/simulator/simulated_config.h"
#include "rig/measure/join_results.h"
#include "rig/workloads/worker.h"

namespace rig::sim {
namespace {

constexpr std::size_t kActiveStack = 256 << 10;
constexpr std::size_t kIdleStack = 64 << 10;

// What the warm-up or the timed part must have had, before it may end short of measure.duration.
struct Enough {
  // In accesses. It is a count and not a time, so that the host's speed changes no result.
  std::uint64_t effort;
  // Of operations, on average.
  std::uint64_t batches_per_backend;
  std::uint64_t batches_per_busy_thread;
};
constexpr Enough kWarmUp{8'000'000, 1, 5};
constexpr Enough kTimed{20'000'000, 2, 10};
constexpr std::uint64_t kEffortOfASwitch = 30;
constexpr Picos kShortestTick = 2 * kMicrosecond * kNanosecond;

bool rolls_in(const Group& group) {
  return !group.is_idle() && group.is_timed() && !group.is_paced();
}

class Simulation {
 public:
  Simulation(Point point, std::uint32_t seed, double factor)
      : point_(std::move(point)),
        seed_(seed),
        names_lines_(factor == 1),
        machine_(point_),
        computer_(Hardware(machine_.model, machine_.threads, factor),
                  address_space_for(simulated_config(point_)), seed),
        scheduler_(computer_.scheduler),
        cluster_(simulated_config(point_)),
        xid_order_(point_.groups, seed),
        results_(point_.active_backends()) {
    cluster_.fill(point_.server.fill);
    control_.timetable.prepare(point_);
    control_.timetable.rolls_in = true;
  }

  Repetition run(const std::function<void()>& alive) {
    // As on the emulator: see Worker::recent_xid.
    for (const bool idle : {true, false}) {
      spawn_groups(idle);
      scheduler_.run();
      alive();
    }
    const std::uint64_t accesses_before = running.accesses;
    const Nanos cpu_before = cpu_time(getpid());
    if (!results_.empty()) {
      start();
      scheduler_.set_alarm(stretch_.since, [&] { return on_tick(alive); });
      scheduler_.run();
      computer_.memory.end_modelling();
    }
    if (finished_ < results_.size()) {
      throw std::runtime_error(
          "every simulated backend is asleep, or the run is over two hours long; the first is a "
          "deadlock or a lost wake-up in a design");
    }
    if (cluster_->proc_array->size() != point_.backends())
      throw std::logic_error("a backend is not attached; this is a bug in a workload or a design");
    const NumberMap speed = {{kAccesses, running.accesses - accesses_before},
                             {kHostCpu, cpu_time(getpid()) - cpu_before}};
    Repetition all = result();
    all.usage.insert(speed.begin(), speed.end());
    return all;
  }

 private:
  struct Member {
    const Group& group;
    int index;  // in that
    Task* task = nullptr;
  };

  // The warm-up, or the timed part.
  struct Stretch {
    Picos since = 0;
    std::uint64_t effort = 0;
    std::uint64_t batches = 0;
  };

  void spawn_groups(bool idle) {
    const bool backwards =
        idle && reverse_slots_if_quadratic(cluster_, point_.backends() - results_.size());
    procarray::Oid first_oid = kFirstOwnOid;
    WorkerResults* results = idle ? nullptr : results_.data();
    const int groups = std::ssize(point_.groups);
    for (int step = 0; step < groups; ++step) {
      const Group& group = point_.groups[backwards ? groups - 1 - step : step];
      for (int index = 0; group.is_idle() == idle && index < group.count; ++index) {
        Member& member = members_.emplace_back(Member{group, index});
        procarray::Backend& backend = backends_.emplace_back(cluster_);
        member.task = &scheduler_.spawn(
            [=, this, &member, &backend] { work(member, backend, results, first_oid); },
            idle ? kIdleStack : kActiveStack, 0);
        member.task->counters = &backend.process().counters;
        first_oid += group.needs.relations;
        if (!idle) ++results;
      }
    }
  }

  void work(const Member& member, procarray::Backend& backend, WorkerResults* results,
            procarray::Oid first_oid) {
    const Group& group = member.group;
    const int number = &group - point_.groups.data();
    backend.attach();
    Worker worker{cluster_,  backend,
                  group,     nullptr,
                  seed_,     kFirstGroupOid + number,
                  first_oid, static_cast<int>(point_.backends())};
    if (results == nullptr) {
      xid_order_.in_turn(number, member.index, [&] { workload_of(group).emulate(worker); });
    } else {
      worker.seed = procarray::hash_words(seed_, results - results_.data());
      run_active(worker, point_, member.index, control_, *results, Work(group.work));
      if (++finished_ == results_.size()) scheduler_.stop();
    }
    for (;;) backend.sleep();
  }

  // A backend's slot says nothing of where it runs, so the threads are dealt out at random.
  void place_backends(Dice& dice) {
    const std::vector<int> threads = computer_.hardware.spread_order();
    std::vector<Member*> order;
    for (auto member = members_.rbegin(); member != members_.rend(); ++member)
      order.push_back(&*member);
    for (std::size_t i = 1; i < results_.size(); ++i) std::swap(order[i], order[dice.below(i + 1)]);
    std::size_t next = 0;
    for (Member* member : order) {
      const std::vector<int>& cpus = member->group.cpus;
      member->task->is_pinned = !cpus.empty();
      member->task->thread =
          cpus.empty() ? threads[next++ % threads.size()] : cpus[member->index % cpus.size()];
    }
  }

  // Backends that all began at once would meet at the first lock as a server's never do.
  void start() {
    Dice dice(seed_);
    place_backends(dice);
    computer_.memory.begin_modelling(members_.size());
    stretch_ = stretch_from(scheduler_.latest());
    control_.turns = 1;
    scheduler_.release(&control_.turns, [&](const Task& task) {
      const Group& group = members_[task.id].group;
      return stretch_.since + (rolls_in(group) ? dice.below(group.work * kNanosecond) : 0);
    });
  }

  std::uint64_t effort() const {
    return running.accesses + kEffortOfASwitch * scheduler_.switches();
  }

  std::uint64_t batches() const {
    std::uint64_t sum = 0;
    for (const WorkerResults& results : results_) sum += results.progress;
    return sum;
  }

  Stretch stretch_from(Picos time) const { return {time, effort(), batches()}; }

  bool has_had(const Enough& enough, std::uint64_t backends) const {
    const std::uint64_t threads = std::min<std::uint64_t>(backends, machine_.threads);
    return tick_effort_ - stretch_.effort >= enough.effort &&
           batches() - stretch_.batches >= std::max(enough.batches_per_backend * backends,
                                                    enough.batches_per_busy_thread * threads);
  }

  void end_warm_up(Picos time) {
    stretch_ = stretch_from(time);
    control_.timetable.begin_turn(time / kNanosecond, kForever, false);
    control_.is_warm = 1;
    scheduler_.release(&control_.is_warm, [&](const Task&) { return time; });
    computer_.memory.set_recording(names_lines_);
    for (const Member& member : members_) member.task->cpu_time = 0;
  }

  Picos on_tick(const std::function<void()>& alive) {
    constexpr int kTicksPerHeartbeat = 16;
    constexpr int kTicksPerDoubling = 50;
    const Picos time = running.now;
    tick_effort_ = effort();
    Timetable& timetable = control_.timetable;
    const Nanos length = (time - stretch_.since) / kNanosecond;
    if (control_.is_warm == 0) {
      std::uint64_t rolling = 0;
      for (const Group& group : point_.groups) rolling += rolls_in(group) ? group.count : 0;
      if (rolling == 0 || length >= timetable.duration || has_had(kWarmUp, rolling))
        end_warm_up(time);
    } else if (!timetable.has_counted_groups && recorded_for_ == 0) {
      if (length < timetable.duration && point_.settings.given("measure.duration") == nullptr &&
          has_had(kTimed, results_.size()))
        timetable.duration = length;
      if (length >= timetable.duration) {
        computer_.memory.set_recording(false);
        recorded_for_ = length;
      }
    }
    if (++ticks_ % kTicksPerHeartbeat == 0 &&
        std::exchange(batches_at_heartbeat_, batches()) != batches())
      alive();
    return time + std::max(kShortestTick, (time - stretch_.since) / kTicksPerDoubling);
  }

  Repetition result() const {
    const Timetable& timetable = control_.timetable;
    const Nanos length =
        results_.empty() ? 0 : scheduler_.latest() / kNanosecond - timetable.turn_start;
    Repetition result;
    result.usage = {{kSharedBytes, cluster_->bytes},
                    {kSimulatedTime,
                     timetable.has_counted_groups ? length : std::min(length, timetable.duration)}};
    result.server = describe_server(point_, cluster_.config());
    result.measurements =
        join_results(point_, cluster_, timetable, results_, [&](const Group& group) {
          double sum = 0;
          for (const Member& member : members_)
            sum += &member.group == &group ? member.task->cpu_time : 0;
          return sum / kNanosecond;
        });
    if (length > 0)
      result.hot_lines =
          hot_lines_of(computer_, cluster_, recorded_for_ > 0 ? recorded_for_ : length);
    return result;
  }

  const Point point_;
  const std::uint32_t seed_;
  const bool names_lines_;
  const SimulatedMachine machine_;
  Computer computer_;
  Scheduler& scheduler_;
  procarray::Cluster cluster_;
  XidOrder xid_order_;
  ControlBlock control_{};
  std::vector<WorkerResults> results_;
  std::deque<Member> members_;  // by task id: the idle ones, and then the active ones
  std::deque<procarray::Backend> backends_;
  std::size_t finished_ = 0;
  Stretch stretch_;
  std::uint64_t tick_effort_ = 0;
  std::uint64_t ticks_ = 0;
  std::uint64_t batches_at_heartbeat_ = 0;
  Nanos recorded_for_ = 0;
};

}  // namespace

Repetition simulate(Point point, std::uint32_t seed, double factor,
                    const std::function<void()>& alive) {
  for (Group& group : point.groups) group.needs = workload_of(group).description.needs(group);
  // Unwinding a backend would have it release its locks, in a machine that has stopped.
  static auto* const simulation = new Simulation(std::move(point), seed, factor);
  return simulation->run(alive);
}

}  // namespace rig::sim
