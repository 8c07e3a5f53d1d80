#include "tests/bench/plain_server.h"

#include <unistd.h>

#include <csignal>

#include "rig/base/child.h"
#include "rig/engines/table/engines.h"
#include "rig/scenario/load.h"
#include "tests/bench/bench.h"

namespace bench {

using namespace rig;

constexpr Nanos kPatience = 120 * kSecond;

PlainServer::PlainServer(const Path& bindir, const Strings& sets) : installation_(loop_, bindir) {
  const Point point =
      parse_scenario(schema(), "groups.crowd.workload = 'idle'", "s.toml", {.sets = sets})
          .points.at(0);
  primary_ = start_throwaway(loop_, installation_, point, installation_.pristine_data(kPatience));
  if (point.has_standby) standby_ = start_standby(loop_, installation_, point, *primary_);
}

std::string PlainServer::client(const std::string& name, Strings options) const {
  options.insert(options.begin(), installation_.bindir() / name);
  options.push_back(dsn());
  const Output output = run_command(options);
  if (output.status != 0) throw std::runtime_error(output.err);
  return output.out;
}

std::string PlainServer::pgbench(Strings options) const {
  return client("pgbench", std::move(options));
}

double PlainServer::tps(Strings options) const {
  options.insert(options.end(), {"-n", "-T", "1"});
  const std::string report = pgbench(options);
  return std::stod(report.substr(report.rfind("tps = ") + 6));
}

void PlainServer::psql(const std::string& script) const {
  replace_file(scratch() / "plain.sql", script);
  client("psql", {"-X", "-q", "-v", "ON_ERROR_STOP=1", "-f", scratch() / "plain.sql"});
}

std::deque<Connection> PlainServer::connect(int count, const std::string& sql) {
  std::deque<Connection> all;
  while (std::ssize(all) < count) {
    all.emplace_back(loop_, primary_->address(), kPatience);
    if (!sql.empty()) all.back().query(sql);
  }
  return all;
}

void PlainServer::await_nobody() {
  Connection ours(loop_, primary_->address(), kPatience);
  while (ours.query(
             "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")[0][0] !=
         "1")
    usleep(100'000);
}

Nanos PlainServer::time_to_replay(const std::function<void()>& job) {
  Connection primary(loop_, primary_->address(), kPatience);
  Connection standby(loop_, standby_->address(), kPatience);
  const auto await = [&](const std::string& step) {
    const std::string end = primary.query("SELECT pg_current_wal_flush_lsn()")[0][0];
    while (standby.query("SELECT pg_last_wal_" + step + "_lsn() >= '" + end + "'")[0][0] != "t")
      usleep(2000);
  };
  const pid_t startup = std::stoi(
      standby.query("SELECT pid FROM pg_stat_activity WHERE backend_type = 'startup'")[0][0]);
  await("replay");
  kill(startup, SIGSTOP);
  job();
  await("receive");
  const Nanos start = now();
  kill(startup, SIGCONT);
  await("replay");
  return now() - start;
}

}  // namespace bench
