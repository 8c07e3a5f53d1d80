#include "rig/engines/emulator/emulator.h"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "procarray/cluster.h"
#include "procarray/snapshots/simd.h"
#include "rig/base/checksums.h"
#include "rig/base/cpus.h"
#include "rig/base/errors.h"
#include "rig/base/process.h"
#include "rig/engines/designs_of.h"
#include "rig/engines/emulator/protocol.h"
#include "rig/results/codec.h"
#include "rig/workloads/stage.h"

namespace rig {
namespace {

constexpr double kBytesPerWorker = 200 * 1024;  // ./dev bench measures it

class EmulatedTrial final : public Trial {
 public:
  EmulatedTrial(EventLoop& loop, const Point& point, std::uint32_t seed, std::pair<Fd, Fd> ends)
      : loop_(loop),
        timeout_(point.settings.value("measure.timeout")),
        socket_(std::move(ends.first)),
        launcher_({launcher_path(), std::to_string(seed)},
                  {ends.second.get(), ends.second.get(), STDERR_FILENO}) {
    ends.second.close();
    for (const Group& group : point.groups()) forks_ |= workload_of(group).forks;
    for (const std::string& pid : split(ask("start " + encode(point)).rest, ' ')) {
      if (!pid.empty()) pids_.push_back(std::stoi(pid));
    }
  }

  bool take_turn(Nanos length, bool runs_on) override {
    const Line answer = ask((runs_on ? "run_on " : "turn ") + std::to_string(length));
    quietest_ = std::stoll(answer.rest);
    return answer.word == "finished";
  }

  Nanos quietest() const override { return quietest_; }

  Repetition finish() override { return std::get<Repetition>(decode_record(ask("finish").rest)); }

  std::vector<pid_t> active_pids() const override { return pids_; }
  void keep_to(const std::vector<int>& cpus) override {
    if (forks_) return;
    for (const pid_t pid : pids_) try_to_allow_cpus(pid, cpus);
  }

  void keep_idle_to(const std::vector<int>& cpus) override {
    std::string order = "confine";
    for (const int cpu : cpus) order += " " + std::to_string(cpu);
    ask(order);
  }

 private:
  Line ask(const std::string& order) {
    write_all(socket_.get(), order + "\n");  // if the launcher has gone, its last words say why
    for (;;) {
      const std::optional<std::string> text =
          loop_.read_line(socket_.get(), received_, now() + static_cast<Nanos>(timeout_.number));
      if (!text) {
        throw PointFailure("the launcher is stuck: no word from it for " + timeout_.text +
                           "; if the point is only slow, raise measure.timeout");
      }
      if (text->empty()) throw PointFailure("the launcher " + describe_status(launcher_.wait()));
      Line line(*text);
      if (line.word == "failed") throw PointFailure(line.rest);
      if (line.word != "alive") return line;
    }
  }

  EventLoop& loop_;
  Value timeout_;
  Fd socket_;
  Child launcher_;
  std::string received_;
  std::vector<pid_t> pids_;
  bool forks_ = false;
  Nanos quietest_ = kForever;
};

// Only for the time that a user is told to expect. No result comes from these.
double guess_seconds(const Point& point, const procarray::Config& config) {
  const double backends = point.backends();
  double nanoseconds =
      5e6 + 1.5e5 * backends + config.nbuffers * (50 + 150 * point.settings.number("server.fill"));
  double longest = 0;
  for (const Group& group : point.groups()) {
    const Needs needs = workload_of(group).needs(group);
    const double each = workload_of(group).forks ? 3e5 + 40 * backends : 500 + 8 * backends;
    const double scans = config.buffer_drop == "per_relation" || config.buffer_drop == "per_fork"
                             ? std::min(needs.relations, needs.operations)
                             : needs.pool_scans;
    double time = needs.operations * each + scans * config.nbuffers * 2;
    if (needs.relations > 0) nanoseconds += needs.blocks * 100.0 * group.count();
    if (needs.operations == 0 && !group.is_idle()) time = point.settings.number("measure.duration");
    if (group.contains("think_time")) time += needs.operations * group.number("think_time");
    if (group.contains("rate"))
      time = std::max(time, 1e9 * needs.operations * group.count() / group.number("rate"));
    longest = std::max(longest, time);
  }
  return (nanoseconds + longest) / kSecond;
}

class Emulator final : public Engine {
 public:
  explicit Emulator(EventLoop& loop) : loop_(loop) {}

  std::string unsupported(const Point& point) override {
    for (const Group& group : point.groups()) {
      if (workload_of(group).emulate != nullptr) continue;
      return "groups." + group.name +
             ".workload: the emulator runs no SQL; set engine = \"postgres\"";
    }
    const procarray::Config config = config_for(point);
    if (config.procarray == "simd" && config.simd != "auto" &&
        std::ranges::count(procarray::available_simd_kernels(), config.simd) == 0) {
      return "server.simd: this CPU lacks " + config.simd + "; use auto";
    }
    return "";
  }

  Demand demand(const Point& point) override {
    const procarray::Config config = config_for(point);
    const double shared = procarray::Cluster::shared_memory_size(config);
    Demand demand{
        .processes = 1.0 + point.backends() + point.active_backends(),
        .descriptors = 4,
        .memory = shared + point.backends() * kBytesPerWorker,
        .address_space = shared + (64 << 20) + (config.max_subxids > 0 ? 16.0 * (1 << 30) : 0),
        .huge_pages = config.huge_pages ? shared : 0,
        .seconds = guess_seconds(point, config)};
    for (const Group& group : point.groups()) {
      const Needs needs = workload_of(group).needs(group);
      // Its xids and pending messages; and if active, its lane and page tables for the whole
      // segment.
      double each = 40.0 * needs.subxids + 200.0 * needs.objects;
      if (!group.is_idle()) each += sizeof(Lane) + shared / 512 + 16.0 * config.max_connections;
      if (group.contains("holds") && group.text("holds") == "snapshot")
        each += 4.0 * point.backends();
      demand.memory += each * group.count();
    }
    return demand;
  }

  Facts builds(const Point& /*point*/) override {
    return {{kRigBuild, checksums_.of(launcher_path())}};
  }

  std::unique_ptr<Trial> start(const Point& point, std::uint32_t seed) override {
    return std::make_unique<EmulatedTrial>(loop_, point, seed, socket_pair());
  }

 private:
  EventLoop& loop_;
  Checksums checksums_;
};

}  // namespace

std::unique_ptr<Engine> make_emulator(EventLoop& loop) { return std::make_unique<Emulator>(loop); }

}  // namespace rig
