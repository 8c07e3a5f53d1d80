#include "rig/engines/postgres/admin.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "rig/base/errors.h"
#include "rig/run/workloads/sql_plan.h"

namespace rig {
namespace {

// A throwaway server's are the rig's own. Of another's, only these are recorded, and those that
// the scenario names: the rest may hold secrets.
constexpr char kRecordedSettings[] =
    "server_version,max_connections,shared_buffers,max_locks_per_transaction,huge_pages,fsync,"
    "synchronous_commit,full_page_writes,autovacuum,jit,wal_level,max_wal_size,checkpoint_timeout,"
    "debug_assertions,data_checksums,block_size,default_transaction_isolation,"
    "old_snapshot_threshold,statement_timeout,lock_timeout,idle_in_transaction_session_timeout,"
    "idle_session_timeout,transaction_timeout,subtransaction_buffers";

// Without those that are about paths or warnings, which change no instruction.
std::string flags_that_matter(const std::string& all, const Strings& starts) {
  Strings flags = split(all, ' ');
  for (std::string& flag : flags) std::erase(flag, '\'');
  std::erase_if(flags, [&](const std::string& flag) {
    return flag.find('/') != std::string::npos ||
           std::ranges::none_of(starts,
                                [&](const std::string& start) { return flag.starts_with(start); });
  });
  return join(flags, " ");
}

StringMap describe_build(Connection& session, bool is_superuser) {
  StringMap facts;
  // A build has its commit only if --with-extra-version gave it that.
  const Strings named = session.query(
      "SELECT substring(version() FROM 'compiled by (.*), [0-9]+-bit'), "
      "substring(current_setting('server_version') FROM '[-+_ "
      "(]g?((?=[0-9]*[a-f])[0-9a-f]{7,40})\\M')")[0];
  facts["compiler"] = named[0];
  facts["commit"] = named[1];
  if (is_superuser && session.version() >= 90600) {
    const Connection::Rows rows = session.query(
        "SELECT setting FROM pg_config WHERE name IN ('CFLAGS', 'CONFIGURE') ORDER BY name");
    facts["cflags"] = flags_that_matter(rows.at(0)[0], {"-O", "-f", "-m", "-D"});
    facts["configure"] = flags_that_matter(
        rows.at(1)[0], {"--enable-", "--disable-", "--with-blocksize", "--with-wal-blocksize",
                        "--with-segsize", "CPPFLAGS=", "-D"});
  }
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

std::vector<pid_t> pids_in(const Connection::Rows& rows) {
  std::vector<pid_t> pids;
  for (const Strings& row : rows) pids.push_back(std::stoi(row[0]));
  return pids;
}

}  // namespace

Admin::Admin(EventLoop& loop, const Server& server, const Point& point, Admin* primary)
    : loop_(loop),
      server_(server),
      timeout_(point.measure.timeout),
      session_(loop, address_for("admin"), timeout_),
      primary_(primary) {
  bool is_checked = false;
  server.check_schema(session_, [&] { is_checked = true; });
  if (!loop.run_until([&] { return is_checked; }, now() + timeout_)) throw PointFailure(kNoAnswer);
  if (primary != nullptr) {
    Address elsewhere = address_for("watcher");
    elsewhere["dbname"] = "template1";
    watcher_.emplace(loop, elsewhere, timeout_);
  }
  pool_pages_ = std::stoll(
      session_.query("SELECT setting FROM pg_settings WHERE name = 'shared_buffers'")[0][0]);
}

std::string Admin::application_name(const std::string& role) const {
  return server_.name() + "_" + role;
}

Address Admin::address_for(const std::string& role) const {
  Address address = server_.address();
  address["application_name"] = application_name(role);
  address.add_setting("client_min_messages", "error");
  return address;
}

void Admin::fill_pool(double share) {
  const std::int64_t pages = std::llround(share * pool_pages_);
  if (pages == 0) return;
  Strings statements = {"CREATE TABLE filler " + sql_one_row_per_block()};
  add_blocks(statements, "filler", pages);
  set_up(statements);
}

void Admin::set_up(const Strings& requests) {
  for (const std::string& request : requests)
    (primary_ != nullptr ? primary_->session_ : session_).query(request);
  if (watcher_) await_replay(flush_primary());
}

void Admin::skip_oids(int count) {
  if (count > 0)
    set_up(
        {fmt::format("SELECT count(lo_unlink(lo_create(0))) FROM generate_series(1, {})", count)});
}

// A commit that waits for its flush has all before it sent too. It needs a record beside its own.
std::string Admin::flush_primary() {
  return primary_->session_.query(
      "SET LOCAL synchronous_commit = local; SELECT pg_logical_emit_message(true, 'connrig', '')")
      [0][0];
}

void Admin::await_replay(const std::string& target) {
  std::string position;
  for (Nanos began = now(), moved = began;;) {
    const Strings row =
        watcher_->query("SELECT at >= $1, at FROM pg_last_wal_replay_lsn() AS at", {target})[0];
    if (row[0] == "t") return;
    if (std::exchange(position, row[1]) != row[1]) moved = now();
    if (now() - moved > timeout_)
      throw PointFailure(
          "the standby's replay is stuck; if the point is only slow, raise measure.timeout");
    loop_.run_until([] { return false; },
                    now() + std::max(200 * kMicrosecond, (now() - began) / 100));
  }
}

pid_t Admin::startup_pid() {
  return pids_in(session_.query("SELECT pid FROM pg_stat_activity WHERE backend_type = 'startup'"))
      .at(0);
}

std::int64_t Admin::xmax() {
  return std::stoll(session_.query("SELECT txid_snapshot_xmax(txid_current_snapshot())")[0][0]);
}

std::vector<pid_t> Admin::pids_of(const std::string& role) {
  // A parallel worker has its leader's name, and no client.
  return pids_in(session_.query(
      "SELECT pid FROM pg_stat_activity WHERE application_name = $1 AND client_port IS NOT NULL",
      {application_name(role)}));
}

// A backend answers before it reports its new state, so a mismatch gets a moment to pass.
std::vector<pid_t> Admin::check_activity(const std::string& role, const Group& group,
                                         const std::string& state) {
  const bool has_a_state = group.is_idle() && !state.empty();
  for (const Nanos deadline = now() + kSecond;;) {
    std::vector<pid_t> found =
        !has_a_state
            ? pids_of(role)
            : pids_in(session_.query(
                  "SELECT pid FROM pg_stat_activity WHERE application_name = $1 AND state = $2 AND "
                  "(backend_xid IS NOT NULL) = $3 AND (backend_xmin IS NOT NULL OR NOT $4)",
                  {application_name(role), state, group.needs.holds.xid ? "t" : "f",
                   group.needs.holds.snapshot ? "t" : "f"}));
    if (std::ssize(found) == group.count) return found;
    if (now() < deadline) continue;
    throw PointFailure(fmt::format(
        "pg_stat_activity shows {} of the {} backends of group {}{}; see whether a timeout or "
        "an administrator ended them, and that track_activities is on",
        found.size(), group.count, group.name, has_a_state ? " as " + state : ""));
  }
}

// These are the locks that the fast path could hold: none on a shared catalog.
double Admin::most_locks_of(const std::vector<pid_t>& pids) {
  constexpr int kFewestLooks = 20;
  constexpr Nanos kEnough = 25 * kMillisecond;
  const std::string list = fmt::format("{{{}}}", fmt::join(pids, ","));
  double most = 0;
  const Nanos until = now() + kEnough;
  for (int look = 0; look < kFewestLooks || now() < until; ++look) {
    const Connection::Rows rows = session_.query(
        "SELECT count(DISTINCT relation) FROM pg_locks WHERE pid = ANY ($1) AND database <> 0 AND "
        "mode IN ('AccessShareLock', 'RowShareLock', 'RowExclusiveLock') GROUP BY pid ORDER BY 1 "
        "DESC LIMIT 1",
        {list});
    if (!rows.empty()) most = std::max(most, std::stod(rows[0][0]));
  }
  return most;
}

StringMap Admin::read_settings(const Settings& named) {
  std::string names = kRecordedSettings;
  for (const auto& setting : named) names += "," + lower(setting.first);
  StringMap facts;
  for (const Strings& row : session_.query("SELECT name, current_setting(name) FROM pg_settings "
                                           "WHERE lower(name) = ANY (string_to_array($1, ','))",
                                           {names})) {
    facts[row[0]] = row[1];
  }
  facts.merge(describe_build(session_, server_.postmaster() != 0));
  // Another's server may be restarted as a patched build, which has the same version.
  if (server_.postmaster() == 0)
    facts["postmaster_start_time"] = session_.query("SELECT pg_postmaster_start_time()")[0][0];
  return facts;
}

}  // namespace rig
