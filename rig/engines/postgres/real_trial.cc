#include "rig/engines/postgres/real_trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <random>

#include "rig/base/cpus.h"
#include "rig/base/errors.h"
#include "rig/engines/interleavable.h"
#include "rig/engines/postgres/client.h"
#include "rig/workloads/workloads.h"

namespace rig {
namespace {

constexpr int kConnectingAtOnce = 8;  // well inside any listen queue

// A throwaway server's are the rig's own. Of another's, only these are recorded, and those that
// the scenario names: the rest may hold secrets.
constexpr char kRecordedSettings[] =
    "server_version,max_connections,shared_buffers,max_locks_per_transaction,huge_pages,fsync,"
    "synchronous_commit,full_page_writes,autovacuum,jit,wal_level,max_wal_size,checkpoint_timeout,"
    "debug_assertions,data_checksums,block_size,default_transaction_isolation,"
    "old_snapshot_threshold,statement_timeout,lock_timeout,idle_in_transaction_session_timeout,"
    "idle_session_timeout,transaction_timeout";

class RealTrial final : public Interleavable {
 public:
  RealTrial(EventLoop& loop, std::unique_ptr<Server> server, const Point& point)
      : loop_(loop),
        point_(point),
        groups_(point.groups),
        timeout_(point.measure.timeout),
        server_(std::move(server)),
        clients_(groups_.size()) {
    timetable_.prepare(point);
    timetable_.may_spin = point.active_backends() == 1;  // one thread drives all the clients
    for (const Group& group : groups_) peers_.push_back({group, timetable_});
  }

  void start(std::uint32_t seed) {
    explained([&] {
      admin_.emplace(loop_, named("admin"), timeout_);
      check_admins_schema();
      pool_pages_ = std::stoll(
          admin_->query("SELECT setting FROM pg_settings WHERE name = 'shared_buffers'")[0][0]);
      fill_pool();
      connect_groups(true, seed);
      admin_->query("SELECT txid_current()");  // see Worker::recent_xid
      connect_groups(false, seed);
      check_activity();
      first_xmax_ = xmax();
    });
  }

  bool take_turn(Nanos length, bool runs_on) override {
    explained([&] {
      const Confinement confinement(clients_cpus_);
      timetable_.begin_turn(now(), length, runs_on);
      for (ClientGroup& peers : peers_)
        peers.running = peers.group.is_idle() ? 0 : peers.group.count;
      if (point_.active_backends() == 0)
        loop_.run_until([] { return false; }, now() + timetable_.duration);
      for_each_active([](Client& client) { client.take_turn(); });
      await([&] {
        return std::ranges::count(peers_, 0, &ClientGroup::running) == std::ssize(peers_);
      });
    });
    bool finished = true;
    for_each_active([&](const Client& client) {
      finished &= client.has_finished();
      best_reference_ns_ = std::min(best_reference_ns_, client.log(0).recorder.best_reference_ns());
    });
    return finished;
  }

  Nanos best_reference_ns() const override { return best_reference_ns_; }

  Repetition finish() override {
    Repetition result;
    explained([&] {
      check_activity();
      result.server = read_settings();
      result.usage[kXidsCompleted] = xmax() - first_xmax_;
    });
    for (std::size_t number = 0; number < groups_.size(); ++number) {
      for (std::size_t phase = 0; phase < groups_[number].workload.operations.size(); ++phase) {
        std::vector<const OperationLog*> logs;
        for (const Client& client : clients_[number]) logs.push_back(&client.log(phase));
        result.measurements.push_back(join_logs(groups_[number], phase, logs, timetable_));
      }
    }
    return result;
  }

  std::vector<pid_t> active_pids() const override { return active_pids_; }

  // The client goes there too. A round trip between cores takes anything up to twice as long, as
  // the other core happens to be asleep or not.
  void keep_to(const std::vector<int>& cpus) override {
    const auto reconnects = [](const Group& group) { return group.needs.reconnects; };
    if (server_->postmaster() == 0 || std::ranges::any_of(groups_, reconnects)) return;
    for (const pid_t pid : active_pids_) try_to_allow_cpus(pid, cpus);
    clients_cpus_ = cpus;
  }

  void keep_idle_to(const std::vector<int>& cpus) override {
    for (std::size_t number = 0; number < groups_.size(); ++number) {
      if (!groups_[number].is_idle() || server_->postmaster() == 0) continue;
      for (const Client& client : clients_[number]) try_to_allow_cpus(client.pid(), cpus);
    }
  }

 private:
  template <typename Visit>
  void for_each_active(Visit visit) {
    for (std::size_t number = 0; number < groups_.size(); ++number) {
      if (!groups_[number].is_idle()) std::ranges::for_each(clients_[number], visit);
    }
  }

  // Turns a lost connection into the crash behind it.
  template <typename Step>
  void explained(Step step) {
    try {
      step();
    } catch (const PointFailure& failure) {
      clients_.clear();  // so that none of their callbacks runs while we look
      admin_.reset();
      if (std::string_view(failure.what()).starts_with("ERROR:")) {
        throw PointFailure(std::string("the server reported ") + failure.what());
      }
      const std::string crash = server_->crash_report();
      throw crash.empty() ? failure : PointFailure(crash);
    }
  }

  // One stuck backend fails the point, however busy the others are.
  void await(const std::function<bool()>& done) {
    while (!loop_.run_until(done, now() + std::min(timeout_, kSecond))) {
      for (std::size_t number = 0; number < clients_.size(); ++number) {
        for (const Client& client : clients_[number]) {
          if (now() - client.waiting_since() < timeout_) continue;
          throw PointFailure("a backend of group " + groups_[number].name +
                             " is stuck, or starved by the others: no answer for " +
                             point_.measure.timeout_text +
                             "; if the point is only slow, raise measure.timeout");
        }
      }
    }
  }

  std::string application_name(const std::string& role) const {
    return server_->name() + "_" + role;
  }

  Address named(const std::string& role) const {
    Address address = server_->address();
    address["application_name"] = application_name(role);
    address.add_setting("client_min_messages", "error");
    return address;
  }

  void check_admins_schema() {
    bool is_checked = false;
    server_->check_schema(*admin_, [&] { is_checked = true; });
    if (!loop_.run_until([&] { return is_checked; }, now() + timeout_))
      throw PointFailure("the server does not answer; if it is only slow, raise measure.timeout");
  }

  // While it stands still, servers from 14 on reuse their snapshots.
  std::int64_t xmax() {
    return std::stoll(admin_->query("SELECT txid_snapshot_xmax(txid_current_snapshot())")[0][0]);
  }

  void fill_pool() {
    const std::int64_t pages = std::llround(point_.server.fill * pool_pages_);
    if (pages == 0) return;
    Strings statements = {"CREATE TABLE filler " + sql_one_row_per_block()};
    add_blocks(statements, "filler", pages);
    for (const std::string& statement : statements) admin_->query(statement);
  }

  void connect_groups(bool idle, std::uint32_t seed) {
    for (std::size_t number = 0; number < groups_.size(); ++number) {
      if (groups_[number].is_idle() == idle) connect_group(number, seed);
    }
  }

  void a_few_at_once(const std::vector<Client*>& clients,
                     void (Client::*step)(const Connection::Done&)) {
    for (Client* client : clients) {
      await([&] { return preparing_ < kConnectingAtOnce; });
      ++preparing_;
      (client->*step)([this] { --preparing_; });
    }
    await([&] { return preparing_ == 0; });
  }

  void connect_group(std::size_t number, std::uint32_t seed) {
    const Group& group = groups_[number];
    const std::string role = fmt::format("g{}", number);
    const std::vector<int>& cpus = group.cpus;
    std::vector<Client*> clients;
    for (int index = 0; index < group.count; ++index) {
      const SqlContext context{
          admin_->version(), server_->postmaster() != 0,          pool_pages_,
          role + "_",        fmt::format("{}_b{}_", role, index), point_.is_busy};
      SqlPlan plan = workload_of(group).plan(group, context);
      for (const std::string& statement : std::exchange(plan.group_setup, {})) {
        if (index != 0) continue;
        admin_->query("RESET search_path");  // an earlier group's `setup` may have changed it
        check_admins_schema();
        admin_->query(statement);
      }
      const Pacer pacer(group, index, timetable_.duration, seed + 7919 * index + 104729 * number);
      clients.push_back(&clients_[number].emplace_back(loop_, *server_, named(role),
                                                       std::move(plan), pacer, peers_[number]));
    }
    a_few_at_once(clients, &Client::connect);
    // On a server that has been up for a while, a backend's slot says nothing of its xid. Taken
    // nearly in order, xids would make a scan's test for a new xmin a branch that it mispredicts.
    std::ranges::shuffle(clients, std::mt19937(seed + number));
    a_few_at_once(clients, &Client::prepare);
    std::size_t index = 0;
    for (const Client& client : clients_[number]) {
      if (!cpus.empty()) pin_to_cpu(client.pid(), cpus[index++ % cpus.size()]);
      if (!group.is_idle() && std::ranges::count(active_pids_, client.pid()) == 0)
        active_pids_.push_back(client.pid());
    }
  }

  // A backend answers before it reports its new state, so a mismatch gets a moment to pass.
  void check_activity() {
    for (std::size_t number = 0; number < groups_.size(); ++number) {
      const Needs& needs = groups_[number].needs;
      if (needs.reconnects) continue;
      const std::string state =
          clients_[number].front().plan().stays_in_transaction ? "idle in transaction" : "idle";
      const bool idle = groups_[number].is_idle();
      const std::string expected = std::to_string(groups_[number].count);
      for (const Nanos deadline = now() + kSecond;;) {
        const std::string found = admin_->query(
            "SELECT count(*) FROM pg_stat_activity WHERE application_name = $1 AND (NOT $2 OR "
            "state = $3 AND (backend_xid IS NOT NULL) = $4 AND (backend_xmin IS NOT NULL OR NOT "
            "$5))",
            {application_name(fmt::format("g{}", number)), idle ? "t" : "f", state,
             needs.keeps_xid ? "t" : "f", needs.keeps_snapshot ? "t" : "f"})[0][0];
        if (found == expected) break;
        if (now() < deadline) continue;
        throw PointFailure(fmt::format(
            "pg_stat_activity shows {} of the {} backends of group {}{}; see whether a timeout or "
            "an administrator ended them, and that track_activities is on",
            found, expected, groups_[number].name, idle ? " as " + state : ""));
      }
    }
  }

  StringMap read_settings() {
    std::string names = kRecordedSettings;
    for (const auto& setting : point_.server.settings) names += "," + lower(setting.first);
    StringMap facts;
    for (const Strings& row : admin_->query("SELECT name, current_setting(name) FROM pg_settings "
                                            "WHERE lower(name) = ANY (string_to_array($1, ','))",
                                            {names})) {
      facts[row[0]] = row[1];
    }
    // Another's server may be restarted as a patched build, which has the same version.
    if (server_->postmaster() == 0)
      facts["postmaster_start_time"] = admin_->query("SELECT pg_postmaster_start_time()")[0][0];
    for (const std::deque<Client>& group : clients_) {
      if (const std::string& form = group.front().plan().form; !form.empty())
        facts[kSqlForm] = form;
    }
    return facts;
  }

  EventLoop& loop_;
  const Point& point_;
  const std::vector<Group>& groups_;
  Nanos timeout_;
  std::unique_ptr<Server> server_;  // outlives the connections
  std::optional<Connection> admin_;
  Timetable timetable_{};
  std::vector<ClientGroup> peers_;
  std::vector<std::deque<Client>> clients_;
  std::int64_t first_xmax_ = 0;
  std::int64_t pool_pages_ = 0;
  int preparing_ = 0;
  Nanos best_reference_ns_ = kForever;
  std::vector<pid_t> active_pids_;
  std::vector<int> clients_cpus_ = allowed_cpus();
};

}  // namespace

std::unique_ptr<Trial> start_real_trial(EventLoop& loop, std::unique_ptr<Server> server,
                                        const Point& point, std::uint32_t seed) {
  auto trial = std::make_unique<RealTrial>(loop, std::move(server), point);
  trial->start(seed);
  return trial;
}

}  // namespace rig
