#include "rig/engines/traced/stage.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "rig/base/cpus.h"
#include "rig/engines/simulator/on_a_machine.h"
#include "rig/engines/traced/hot_lines.h"
#include "rig/scenario/limits.h"

namespace rig::traced {
namespace {

// A plan is generic from its sixth use. The rest leaves lines where a long run would have them.
constexpr std::int64_t kFewestToWarmUp = 8;  // transactions of each client
constexpr std::int64_t kAllToWarmUp = 20'000;
constexpr Nanos kLongestWarmUp = 1500 * kMillisecond;
// A session's; and a rerun has a part of each.
constexpr std::int64_t kTransactions = 6000;
constexpr std::uint64_t kEffort = 400'000'000;
constexpr int kRerunPart = 4;

constexpr std::uint32_t kLWLockEvent = 0x01000000;  // with the tranche

}  // namespace

Stage::Stage(EventLoop& loop, Libraries& libraries, std::shared_ptr<Crowd> crowd,
             const Pgbench& pgbench, const Point& point, std::map<std::string, Work> work,
             std::uint32_t seed)
    : loop_(loop),
      libraries_(libraries),
      crowd_(std::move(crowd)),
      pgbench_(pgbench),
      point_(point),
      work_(std::move(work)),
      seed_(seed),
      conductor_(loop, libraries, crowd_->admin().server().address().at("host"), point.measure) {}

// Clients are held after one transaction, until the quotas are there.
void Stage::warm_up(int sessions) {
  for (const Group& group : point_.groups) {
    if (group.is_idle()) continue;
    ClientGroup& shared =
        clients_
            .emplace_back(pgbench_,
                          place_group(loop_, crowd_->admin(), point_, group, "", timetable_, seed_),
                          conductor_.control(), sessions)
            .shared();
    shared.prices = work_[group.name].prices;
    shared.stagger =
        shared.job > 0 ? 0 : std::min<Nanos>(work_[group.name].nanoseconds, kMillisecond);
    shared.quota = shared.job > 0 ? 1 : kFewestToWarmUp;
  }
  conductor_.watch([this] { std::ranges::for_each(clients_, &Clients::check); });
  conductor_.hold_clients();
  const auto set_quotas = [&](std::int64_t quota) {
    for (ClientGroup& group : conductor_.control().client_groups())
      group.quota = group.job > 0 ? group.quota.load() : quota;
  };
  set_quotas(kAllToWarmUp / (point_.is_work_probe ? 10 : point_.active_backends()));
  if (!conductor_.hold_clients(now() + kLongestWarmUp)) set_quotas(0);
}

Stage::Measured Stage::run_session(double factor, bool is_first) {
  Control& control = conductor_.control();
  for (ClientGroup& group : control.client_groups())
    group.quota += group.job > 0 && !is_first ? 1 : 0;
  conductor_.hold_clients();
  const SimulatedMachine machine(point_);
  const int part = is_first && !point_.is_work_probe ? 1 : kRerunPart;
  const bool has_a_duration =
      point_.settings.given("measure.duration") != nullptr && !point_.is_work_probe;
  conductor_.run({sim::Hardware(machine.model, machine.threads, factor), seed_,
                  allowed_cpus().back(), has_a_duration ? point_.measure.duration : 0,
                  kTransactions / part, kEffort / part, is_first});
  Measured measured{control.session.opened, control.session.closed};
  for (const ClientGroup& group : control.client_groups()) measured.tallies.push_back(group.tally);
  conductor_.hold_clients();
  return measured;
}

// Which page a buffer has.
std::string Stage::note_on(const Field& field) {
  const bool is_a_page = field.array == "BufferBlocks";
  if (!is_a_page && field.array != "BufferDescriptors") return "";
  Connection& session = crowd_->admin().session();
  session.query(
      "CREATE EXTENSION IF NOT EXISTS pg_buffercache; CREATE EXTENSION IF NOT EXISTS pageinspect");
  const Connection::Rows rows = session.query(
      "SELECT CASE WHEN relforknumber = 0 AND relam = (SELECT oid FROM pg_am WHERE amname = "
      "'btree') THEN relblocknumber = "
      "(bt_metap(c.oid::regclass::text)).root END, relname, relblocknumber FROM pg_buffercache b "
      "JOIN pg_class c ON "
      "c.oid = pg_filenode_relation(b.reltablespace, b.relfilenode) WHERE bufferid = $1 AND "
      "relpersistence <> 't'",
      {std::to_string(1 + (is_a_page ? std::stoll(field.path) / kPageBytes : field.index))});
  if (rows.empty()) return "";
  return rows[0][0] == "t" ? " (root of " + rows[0][1] + ")"
                           : fmt::format(" ({} block {})", rows[0][1], rows[0][2]);
}

void Stage::describe_session(const Patch* patch, Repetition& result) {
  Control& control = conductor_.control();
  const Session& session = control.session;
  result.usage.values = {{"shared_bytes", control.segments.all.front().bytes},
                         {"simulated_ns", session.closed - session.opened},
                         {"accesses", session.accesses},
                         {"host_cpu_ns", session.host_time},
                         {"handovers", session.handovers}};
  if (session.is_too_short) result.usage["too_short"] = 1;
  std::optional<Program> backend;  // the one with the most libraries
  std::set<int> groups = {0};
  for (const Process& process : control.used()) {
    if (process.state == Process::kUnused || !groups.insert(process.client.group).second) continue;
    const Program program(libraries_, process.pid);
    if (!program.untraced().empty())
      throw PointFailure(
          in_quotes(program.untraced().native()) +
          " is not traced, so its accesses would go unseen; build it with `connrig build`");
    if (!backend || program.modules().size() > backend->modules().size()) backend = program;
  }
  if (!backend || point_.is_work_probe) return;
  if (patch != nullptr) result.server.merge(patch->facts(control, *backend));

  Connection& admin = crowd_->admin().session();
  std::vector<Allocation> allocations;
  for (const Strings& row : admin.query("SELECT name, off, allocated_size FROM "
                                        "pg_shmem_allocations WHERE off IS NOT NULL ORDER BY off"))
    allocations.push_back({row[0], std::stoull(row[1]), std::stoull(row[2])});
  const Layout layout(
      conductor_.postmaster(), *backend, control.segments, allocations, [&](int tranche) {
        return split(conductor_.name_of_event(kLWLockEvent | tranche, admin.pid()), ':').back();
      });
  result.hot_lines = hot_lines_of(control, layout, *backend,
                                  [this](const Field& field) { return note_on(field); });
}

std::vector<Measurement> Stage::measurements_of(const Measured& session) {
  std::vector<Measurement> all;
  for (std::size_t i = 0; i < clients_.size(); ++i) {
    Measurement& each = all.emplace_back(clients_[i].measurement(session.opened, session.closed));
    const Tally& tally = session.tallies[i];
    const double backends_time =
        1.0 * (session.closed - session.opened) * clients_[i].group().count;
    each.figures.values = {{"transfers", tally.transfers},
                           {"transfer_ns", 1.0 * tally.lost / sim::kNanosecond},
                           {"atomics", tally.atomics},
                           {"shared_accesses", tally.shared_accesses},
                           {"cpu_share", tally.cpu_time / backends_time / sim::kNanosecond},
                           {"work_ns", work_[each.group].nanoseconds}};
    each.work_source = work_[each.group].source;
    for (const Tally::Waits& waits : tally.waits) {
      if (waits.count == 0 || waits.event == 0) continue;
      const std::string name =
          conductor_.name_of_event(waits.event, crowd_->admin().session().pid());
      each.waits[name] += waits.count;
      each.wait_shares[name] += waits.time / backends_time;
    }
  }
  return all;
}

Repetition Stage::run(const std::vector<double>& factors, const Patch* patch) try {
  Repetition result;
  conductor_.control().notes_code = patch != nullptr;
  warm_up(factors.size());
  std::vector<Measured> sessions;
  for (const double factor : factors) {
    sessions.push_back(run_session(factor, sessions.empty()));
    if (sessions.size() == 1) describe_session(patch, result);
  }
  std::ranges::for_each(clients_, &Clients::stop);
  conductor_.await([&] {
    conductor_.release_clients();
    return std::ranges::all_of(clients_, &Clients::has_ended);
  });
  Repetition ignored;  // a traced backend's memory is not a server's
  for (const auto& group : crowd_->groups()) group->stop(ignored);
  result.measurements = measurements_of(sessions.front());
  for (std::size_t i = 1; i < factors.size(); ++i)
    add_reruns(point_, measurements_of(sessions[i]), factors[i], result);
  result.server.merge(crowd_->admin().read_settings(point_.server.settings));
  add_commit(point_.server.bindir.content, result.server);
  add_machine(point_, result);
  return result;
} catch (const PointFailure& failure) {
  conductor_.check_for_crash();
  clients_.clear();
  crowd_->explain(failure);
}

}  // namespace rig::traced
