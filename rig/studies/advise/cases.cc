// The cases that answer an operator's question: a real server that is as like theirs as fits this
// host, and the emulator for the difference, if there is one.

#include "rig/studies/advise/ask.h"

#include <fmt/format.h>

#include <algorithm>

#include "procarray/releases.h"
#include "rig/base/cpus.h"
#include "rig/base/units.h"
#include "rig/engines/servers.h"
#include "rig/engines/table/engines.h"
#include "rig/studies/advise/postgresql_conf.h"

namespace rig {
namespace {

// The cost of a smaller crowd is lost in the noise, so it is taken from a line to the usual one.
constexpr std::int64_t kSmallestCrowd = 200;
constexpr std::int64_t kUsualCrowd = 1000;
constexpr std::int64_t kRealTables = 100;
constexpr std::int64_t kBuffersPerRepetition = 40'000'000;  // to scan: some tenths of a second
constexpr std::int64_t kMegabyte = 128;                     // pages

Strings operator+(Strings first, const Strings& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string key(const std::string& name, const auto& value) {
  return fmt::format("{}={}", name, value);
}

struct Company {
  std::string holds;  // or part::kAlone
  std::int64_t count = 0;

  std::string name() const {
    return count == 0 ? part::kAlone
                      : fmt::format("{} {}", count, holds == part::kOpen ? "open" : "idle");
  }
  Strings keys() const {
    if (count == 0) return {};
    return {"groups.crowd.workload=idle", key("groups.crowd.count", count),
            key("groups.crowd.holds", holds)};
  }
};

class Planner {
 public:
  // Cases that can take turns do so with their neighbours, so those of a kind come together.
  explicit Planner(Question& question) : question_(question) {
    for (const auto step :
         {&Planner::add_clients, &Planner::add_nonstop_commits, &Planner::add_memory,
          &Planner::add_statements, &Planner::add_cores, &Planner::add_drops}) {
      for (Setup& setup : question.setups) {
        setup_ = &setup;
        (this->*step)();
      }
    }
  }

  std::vector<CaseSource> cases;

 private:
  // Setups share a case if they give it the same keys.
  void add(const std::string& part, std::string name, const Strings& keys) {
    const auto same =
        std::ranges::find(cases, keys, [](const CaseSource& each) { return each.keys.sets; });
    if (std::ranges::count(cases, name, &CaseSource::name) != 0)
      name += fmt::format(" ({})", cases.size());
    setup_->cases[part] = same != cases.end() ? same->name : name;
    if (same == cases.end()) cases.push_back({name, {.sets = keys}});
  }

  std::string real(const std::string& what) const {
    return "real " + setup_->measured_on + ": " + what;
  }
  static std::string emulated(const std::string& release, const std::string& what) {
    return "emulated " + release + ": " + what;
  }
  std::string twin_release() const { return nearest_release(setup_->measured_on); }
  std::int64_t few_slots() const { return setup_->real.clients + kRigsOwnSlots; }

  Strings sizes(std::int64_t pool, std::int64_t slots) const {
    return {key("server.shared_buffers", pool), key("server.max_connections", slots),
            key("server.max_locks_per_transaction", setup_->real_locks())};
  }

  Strings server(std::int64_t pool, std::int64_t slots) const {
    Strings keys = {key("engine", schema().engine_like({.runs_postgres = true})),
                    key("server.bindir", setup_->bindir)};
    for (const auto& [name, value] : real_settings(*setup_, question_.drop))
      keys.push_back(key("server.settings." + name, value));
    return keys + sizes(pool, slots);
  }

  // The user's own number, or one that is large enough to show a cost.
  Company company(const std::string& holds) const {
    if (holds == part::kAlone) return {holds};
    const std::int64_t own = holds == part::kOpen ? setup_->open : setup_->idle;
    return {holds, own >= kSmallestCrowd ? own : std::min(kUsualCrowd, setup_->real.crowd)};
  }
  Company real_company(const std::string& holds) const {
    return {holds, std::min(company(holds).count, setup_->real.crowd)};
  }

  Strings script_keys(const std::string& start) const {
    if (question_.script.empty()) return {};
    const std::string table = "groups.probe." + start;
    Strings keys = {table + "script=" + question_.script, table + "protocol=" + question_.protocol};
    if (!question_.script_setup.empty()) keys.push_back(table + "setup=" + question_.script_setup);
    return keys;
  }

  // Plain pgbench. Only a script of the user's can depend on the pool's size.
  Strings client(std::int64_t slots, const Company& others) const {
    const bool is_built_in = question_.script.empty();
    Strings keys =
        server(is_built_in ? 128 * kMegabyte : setup_->real.shared_buffers, slots) + others.keys() +
        Strings{"groups.probe.workload=pgbench", key("groups.probe.count", setup_->real.clients)} +
        script_keys("");
    if (is_built_in)
      keys = keys + Strings{"groups.probe.script=select-only", "groups.probe.protocol=prepared",
                            "measure.duration=700ms"};
    if (!setup_->is_standby) return keys;
    if (others.holds == part::kIdle) keys.emplace_back("groups.crowd.on=standby");
    return keys + Strings{"standby.enabled=true", "groups.probe.on=standby"};
  }

  void add_clients() {
    const std::int64_t slots = setup_->real.slots;
    add(part::kClient, real("alone"), client(slots, {}));
    add(part::kFewSlots, real(count_of(few_slots(), "slot")), client(few_slots(), {}));
    for (const std::string& holds : {part::kIdle, part::kOpen})
      add(part::kBeside + holds, real(real_company(holds).name()),
          client(slots, real_company(holds)));
    // Dead rows pile up behind the first as they do behind a thousand.
    const Company few{part::kOpen,
                      setup_->open > 0 && setup_->open < kSmallestCrowd ? setup_->open : 1};
    if (!question_.script.empty() && !setup_->is_standby &&
        few.count < real_company(part::kOpen).count)
      add(part::kFewOpen, real(few.name()), client(slots, few));
  }

  void add_nonstop_commits() {
    if (allowed_cpus().size() == 1) return;
    for (const std::string& holds : {part::kAlone, part::kIdle, part::kOpen}) {
      const Company others = real_company(holds);
      add(part::kNonstop + holds, real("nonstop commits, " + others.name()),
          client(setup_->real.slots, others) + Strings{"groups.writer.workload=commit",
                                                       "measure.repeats=3",
                                                       "measure.duration=500ms"});
    }
  }

  void add_memory() {
    Strings brief =
        Company{part::kIdle, 1}.keys() + Strings{"measure.repeats=1", "measure.duration=1ms"};
    // From 18 a slot has an I/O handle for each buffer of its share of the pool, up to 64.
    constexpr std::int64_t kBackgroundSlots = 38;
    const std::int64_t share =
        setup_->shared_buffers / (setup_->max_connections + kBackgroundSlots);
    if (release_number(setup_->measured_on) >= 18)
      brief.push_back(
          key("server.settings.io_max_concurrency", std::clamp<std::int64_t>(share, 1, 64)));
    // From here on, wal_buffers no longer grows with the pool.
    const std::int64_t pool = std::min(setup_->real.shared_buffers, 512 * kMegabyte);
    add(part::kMemory, real("memory"), server(pool, few_slots()) + brief);
    add(part::kMoreSlots, real("memory of more slots"), server(pool, setup_->real.slots) + brief);
    if (pool < setup_->shared_buffers)
      add(part::kMoreBuffers, real("memory of more buffers"),
          server(2 * pool, few_slots()) + brief);
  }

  void add_statements(const std::string& prefix, const std::string& release,
                      const Company& others) {
    const Strings plain =
        others.keys() + Strings{key("server.release", release), "measure.duration=40ms"};
    add(prefix + part::kStatement + others.holds, emulated(release, "statement, " + others.name()),
        plain + Strings{"groups.probe.workload=transaction", "groups.probe.work=0s"});
    if (!procarray::release_preset(release).snapshot_reuse) return;
    add(prefix + part::kAfterCommit + others.holds, emulated(release, "commit, " + others.name()),
        plain + Strings{"groups.probe.workload=commit"});
  }

  // A standby's snapshots look at no connection.
  void add_statements() {
    const procarray::Config own = procarray::release_preset(setup_->release);
    const bool is_alike = own.procarray == procarray::release_preset(twin_release()).procarray;
    const bool fits = std::max(setup_->idle, setup_->open) <= setup_->real.crowd;
    if (setup_->is_standby || (is_alike && fits && !own.snapshot_reuse)) return;
    for (const std::string& holds : {part::kAlone, part::kIdle, part::kOpen}) {
      add_statements("", setup_->release, company(holds));
      add_statements(part::kTwin, is_alike ? setup_->release : twin_release(), real_company(holds));
    }
  }

  // Whole transactions, in which a real client's time stands in for the rest of the server.
  // Somebody commits all the time, as on a busy server.
  void add_cores() {
    if (setup_->active == 1 || setup_->is_standby) return;
    const Strings keys =
        Strings{key("engine", schema().engine_like({.is_simulated = true})),
                key("machine.model", setup_->cores > 64 ? "xeon-8375c-x4" : "xeon-8375c"),
                key("machine.cores", setup_->cores),
                key("server.bindir", setup_->bindir),
                key("server.release", setup_->release),
                "groups.probe.workload=transaction",
                "groups.probe.work=measured",
                key("groups.probe.count", setup_->active),
                key("groups.probe.snapshots", std::max(std::lround(question_.snapshots), 1L))} +
        (question_.writes
             ? Strings{"groups.probe.writes=1"}
             : Strings{"groups.writer.workload=commit", "groups.writer.work=measured"}) +
        script_keys("work_");
    for (const Company& others : {Company{part::kAlone}, Company{part::kIdle, setup_->idle}}) {
      add(part::kCores + others.holds,
          fmt::format("simulated {}: {} clients, {} cores, {}", setup_->release, setup_->active,
                      setup_->cores, others.name()),
          keys + others.keys());
    }
  }

  // The tables are empty, so a standby does not know their sizes, as it does not those of old ones.
  Strings drops(std::int64_t tables, std::int64_t batch) const {
    const DropJob& job = question_.drop;
    return {"groups.probe.workload=drop",
            "groups.probe.blocks=0",
            "groups.probe.work=0",
            key("groups.probe.relations", tables),
            key("groups.probe.batch", batch),
            key("groups.probe.indexes", job.indexes),
            key("groups.probe.toast", job.toast),
            key("groups.probe.partitioned", job.partitioned),
            "measure.repeats=3"};
  }

  // A scan of the pool depends on how the server was compiled.
  Strings emulator(const std::string& release) {
    const auto [details, is_new] = details_.try_emplace(setup_->bindir);
    if (is_new) details->second = build_details_in(setup_->bindir);
    Strings keys = {key("server.release", release)};
    std::ranges::copy_if(details->second, std::back_inserter(keys), [](const std::string& detail) {
      return detail.starts_with("server.bsearch");
    });
    return keys;
  }

  void add_drops(std::int64_t batch) {
    const RealSizes& fit = setup_->real;
    const std::string size = std::to_string(batch);
    const Company all{part::kIdle, setup_->connections() - 1};
    const Company some{part::kIdle, std::min(all.count, fit.crowd)};
    Strings keys = server(fit.shared_buffers, fit.slots) + some.keys();
    if (question_.drop.standby)
      keys = keys + Strings{"standby.enabled=true", "standby.replays_afterwards=true"};
    if (setup_->is_standby && some.count > 0) keys.emplace_back("groups.crowd.on=standby");
    // The batches share one server and its crowd.
    const int server_number = servers_.try_emplace(keys, servers_.size()).first->second;
    const std::int64_t commits =
        std::max<std::int64_t>(std::min(kRealTables, question_.drop.tables) / batch, 1);
    add(part::kRealDrop + size, real("drop by " + size),
        keys + drops(commits * batch, batch) + Strings{key("measure.together", server_number)});

    const bool is_alike = procarray::release_preset(setup_->release).buffer_drop ==
                          procarray::release_preset(twin_release()).buffer_drop;
    const bool lacks_crowd = some.count < all.count && !setup_->is_standby;
    if (is_alike && !lacks_crowd && fit.shared_buffers == setup_->shared_buffers &&
        fit.slots >= setup_->max_connections)
      return;
    const Strings job =
        drops(batch * std::clamp<std::int64_t>(kBuffersPerRepetition / setup_->shared_buffers, 2,
                                               std::max<std::int64_t>(400 / batch, 3)),
              batch);
    add(part::kTwinDrop + size, emulated(twin_release(), "drop by " + size + ", as real"),
        emulator(twin_release()) + job + sizes(fit.shared_buffers, fit.slots) +
            (lacks_crowd ? some.keys() : Strings()));
    add(part::kDrop + size, emulated(setup_->release, "drop by " + size),
        emulator(setup_->release) + job +
            sizes(setup_->shared_buffers, std::max(setup_->max_connections, fit.slots)) +
            (lacks_crowd ? all.keys() : Strings()));
  }

  // To learn how the emulator's scan of a pool compares with this server's, on this host.
  void add_scans() {
    const std::pair<std::string, std::int64_t> pools[] = {
        {part::kSmall, kMegabyte}, {part::kLarge, setup_->real.shared_buffers}};
    for (const auto& [which, pool] : pools) {
      const std::string name = "scan of a " + which + " pool";
      const Strings job =
          drops(20, 1) + Strings{key("server.shared_buffers", pool), "measure.repeats=4"};
      add(part::kRealScan + which, real(name),
          job + Strings{key("engine", schema().engine_like({.runs_postgres = true})),
                        key("server.bindir", setup_->bindir)});
      add(part::kTwinScan + which, emulated(twin_release(), name), job + emulator(twin_release()));
    }
  }

  void add_drops() {
    if (question_.drop.tables == 0) return;
    for (const auto& [batch, locks] : question_.drop.locks) {
      if (locks <= setup_->lock_table()) add_drops(batch);
    }
    if (setup_->real.shared_buffers < setup_->shared_buffers) add_scans();
    for (const auto& [part, slots] :
         {std::pair{part::kDropFewSlots, std::int64_t{1}},
          {part::kDropSlots, std::max(setup_->max_connections, kUsualCrowd)}}) {
      add(part, emulated(setup_->release, "drop, " + count_of(slots, "slot")),
          drops(400, 1) + sizes(kMegabyte, slots) +
              Strings{key("server.release", setup_->release)});
    }
  }

  const Question& question_;
  Setup* setup_ = nullptr;
  std::map<std::string, Strings> details_;  // by bindir
  std::map<Strings, int> servers_;
};

}  // namespace

Scenario advise_scenario(Question question, const Overrides& overrides) {
  for (const std::string& each : overrides.sets) {
    if (!trim(each).starts_with("measure."))
      throw Refusal(
          "--set: advise takes only keys such as measure.repeats; use --what-if to change the "
          "server");
  }
  const Overrides base{.sets = {"name=advise", "description=What `connrig advise` measured.",
                                "measure.basis=throughput", "measure.patience=0s"}};
  Scenario scenario = build_scenario(schema(), "advise", base, Planner(question).cases, overrides);
  scenario.warnings.clear();  // of lock tables, which the advice speaks of itself
  scenario.study = {"advise", encode(question)};
  return scenario;
}

}  // namespace rig
