#include "rig/engines/postgres/crowd.h"

#include <algorithm>
#include <deque>
#include <set>

#include "rig/base/cpus.h"
#include "rig/base/errors.h"
#include "rig/engines/postgres/admin.h"
#include "rig/engines/postgres/real_group.h"
#include "rig/engines/postgres/replay_watch.h"
#include "rig/engines/postgres/slru_counts.h"
#include "rig/engines/postgres/wait_sampler.h"

namespace rig {

namespace {

constexpr Nanos kFrequentPoll = 10 * kMillisecond;

// The server's main segment is its largest shared mapping.
void add_shared_bytes(pid_t postmaster, Repetition& result) {
  for (const std::string& line :
       split(read_if_there("/proc/" + std::to_string(postmaster) + "/maps"), '\n')) {
    if (line.find(" rw-s ") == std::string::npos) continue;
    const double bytes =
        std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - std::stoull(line, nullptr, 16);
    result.usage["shared_bytes"] = std::max(result.usage["shared_bytes"], bytes);
  }
}

class RealTrial final : public Interleavable {
 public:
  RealTrial(EventLoop& loop, std::shared_ptr<Crowd> crowd, const Point& point)
      : loop_(loop), point_(point), crowd_(std::move(crowd)) {
    timetable_.prepare(point);
    timetable_.may_spin =
        point.active_backends() == 1 && !point.has_standby;  // one thread may drive all the clients
  }

  // pgbench comes last, since it cannot wait at a barrier.
  void start(const Pgbench* pgbench, std::uint32_t seed) {
    explained([&](Admin& admin) {
      const std::string prefix = crowd_->new_prefix();
      for (const bool by_pgbench : {false, true}) {
        for (int side = 0; by_pgbench && side < counted_servers(); ++side)
          reset_slru_counts(loop_, crowd_->admin(side), point_);
        for (const Group& group : point_.groups) {
          if (group.is_idle() || group.needs.pgbench.is_run != by_pgbench) continue;
          const Placement place = place_group(loop_, crowd_->admin(group.is_on_standby), point_,
                                              group, prefix, timetable_, seed);
          groups_.push_back(by_pgbench ? start_pgbench(*pgbench, place) : connect_clients(place));
        }
      }
      await([&] { return std::ranges::all_of(groups_, &RealGroup::is_warm); });
      samplers_.emplace_back(loop_, admin.session(), prefix, seed);
      if (point_.has_standby) {
        samplers_.emplace_back(loop_, crowd_->admin(true).session(), prefix, seed);
        replay_.emplace(crowd_->admin(true), point_.replays_afterwards);
      }
      for (const auto& group : groups_) {
        group->prepare_to_start();
        // A lone backend that does one small thing has nobody to wait for.
        const WorkloadFacts& workload = group->group().workload;
        if ((point_.is_busy || !workload.is_uniform) && workload.operations.size() == 1)
          samplers_[group->group().is_on_standby].watch(*group);
      }
      first_xmax_ = admin.xmax();
    });
  }

  bool take_turn(Nanos length, bool runs_on) override {
    explained([&](Admin& admin) {
      const Confinement confinement(clients_cpus_);
      if (replay_) replay_->begin();
      timetable_.begin_turn(now(), length, runs_on);
      if (groups_.empty()) loop_.run_until([] { return false; }, now() + timetable_.duration);
      std::ranges::for_each(groups_, &RealGroup::begin_turn);
      for (WaitSampler& sampler : samplers_)
        sampler.begin_turn(point_.is_busy && !timetable_.has_counted_groups ? timetable_.deadline()
                                                                            : kForever);
      await(
          [&] { return groups_.empty() || !std::ranges::all_of(groups_, &RealGroup::is_running); });
      std::ranges::for_each(samplers_, &WaitSampler::end_turn);
      await([&] { return std::ranges::none_of(groups_, &RealGroup::is_running); });
      std::ranges::for_each(groups_, &RealGroup::end_turn);
      admin.session().wait_here();
      if (!replay_) return;
      crowd_->admin(true).session().wait_here();
      replay_->end();
    });
    return std::ranges::all_of(groups_, &RealGroup::has_finished);
  }

  Nanos best_reference_ns() const override {
    Nanos best = kForever;
    for (const auto& group : groups_) best = std::min(best, group->best_reference_ns());
    return best;
  }

  Repetition finish() override {
    Repetition result;
    explained([&](Admin& admin) {
      result.server = admin.read_settings(point_.server.settings);
      add_commit(point_.server.bindir.content, result.server);
      if (point_.has_standby) {
        const Point standby = point_.standby();
        for (const auto& [name, value] :
             crowd_->admin(true).read_settings(standby.server.settings)) {
          if (name == "shared_buffers" || !result.server.contains(name) ||
              result.server.at(name) != value)
            result.server["standby." + name] = value;
        }
      }
      add_shared_bytes(admin.server().postmaster(), result);
      result.usage["xids_completed"] = admin.xmax() - first_xmax_;
      for (const auto& group : groups_) group->stop(result);
      for (const auto& group : groups_) group->finish(result);
      for (const auto& group : crowd_->groups()) group->stop(result);
    });
    for (Measurement& measurement : result.measurements)
      samplers_[point_.read_group(measurement.group).is_on_standby].add_to(measurement);
    std::ranges::stable_sort(result.measurements, {}, &Measurement::group);
    if (replay_ && point_.replay())
      result.measurements.push_back(replay_->measurement(point_, result.measurements));
    std::vector<pid_t> backends[2];
    for (const auto& group : groups_)
      std::ranges::copy(group->pids(), std::back_inserter(backends[group->group().is_on_standby]));
    groups_.clear();
    explained([&](Admin&) {
      for (int side = 0; side < counted_servers(); ++side)
        add_slru_counts(loop_, crowd_->admin(side), backends[side], side == 0 ? "" : "standby's ",
                        result);
    });
    return result;
  }

  std::vector<pid_t> active_pids() const override {
    std::vector<pid_t> pids;
    std::set<pid_t> seen;
    for (const auto& group : groups_) {
      std::ranges::copy_if(group->pids(), std::back_inserter(pids),
                           [&](pid_t pid) { return seen.insert(pid).second; });
    }
    if (replay_ && point_.replay()) pids.push_back(replay_->startup());
    return pids;
  }

  std::vector<pid_t> client_pids() const override {
    std::vector<pid_t> pids;
    for (const auto& group : groups_) {
      if (group->client_pid() != 0) pids.push_back(group->client_pid());
    }
    return pids;
  }

  // The client goes there too. A round trip between cores takes anything up to twice as long, as
  // the other core happens to be asleep or not.
  void keep_to(const std::vector<int>& cpus) override {
    const auto reconnects = [](const Group& group) { return group.needs.job.reconnects; };
    if (point_.server.is_existing() || std::ranges::any_of(point_.groups, reconnects)) return;
    for (const auto& group : groups_) group->keep_to(cpus);
    if (!point_.runs_pgbench()) clients_cpus_ = cpus;
  }

  void keep_idle_to(const std::vector<int>& cpus) override {
    if (point_.server.is_existing()) return;
    for (const auto& group : crowd_->groups()) group->keep_to(cpus);
  }

 private:
  int counted_servers() const {
    return can_count_slrus(crowd_->admin(), point_) ? 1 + point_.has_standby : 0;
  }

  void explained(const std::function<void(Admin&)>& step) {
    Admin& admin = crowd_->admin();
    try {
      step(admin);
    } catch (const PointFailure& failure) {
      samplers_.clear();
      groups_.clear();
      crowd_->explain(failure);
    }
  }

  void await(const std::function<bool()>& done) {
    const Nanos patience = std::ranges::any_of(groups_, &RealGroup::needs_frequent_polls)
                               ? kFrequentPoll
                               : std::min(point_.measure.timeout, kSecond);
    while (!loop_.run_until(done, now() + patience))
      std::ranges::for_each(groups_, &RealGroup::poll);
  }

  EventLoop& loop_;
  const Point& point_;
  std::shared_ptr<Crowd> crowd_;  // outlives the groups
  Timetable timetable_{};
  std::vector<std::unique_ptr<RealGroup>> groups_;  // the active ones
  std::deque<WaitSampler> samplers_;                // the primary's, and the standby's
  std::optional<ReplayWatch> replay_;
  std::int64_t first_xmax_ = 0;
  std::vector<int> clients_cpus_ = allowed_cpus();
};

}  // namespace

std::unique_ptr<Trial> start_real_trial(EventLoop& loop, std::shared_ptr<Crowd> crowd,
                                        const Pgbench* pgbench, const Point& point,
                                        std::uint32_t seed) {
  auto trial = std::make_unique<RealTrial>(loop, std::move(crowd), point);
  trial->start(pgbench, seed);
  return trial;
}

}  // namespace rig
