// What `connrig advise` says, against plain pgbench and psql on servers of the full size.

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "rig/base/units.h"
#include "rig/engines/servers.h"
#include "rig/run/plan.h"
#include "rig/studies/advise/decision.h"
#include "tests/bench/bench.h"
#include "tests/bench/plain_server.h"

namespace bench {
namespace {

using namespace rig;

constexpr int kRounds = 6;
constexpr int kTables = 500;

struct Load {
  std::string name;
  std::string protocol;
  int idle;
  int open;
  std::string script;
};

constexpr char kSetUp[] =
    "CREATE TABLE items AS SELECT id, 0 AS stock FROM generate_series(1, 100000) AS id;\n"
    "ALTER TABLE items ADD PRIMARY KEY (id);\n"
    "CREATE TABLE orders (item int, at timestamptz);\n"
    "CREATE TABLE staging (item int);\n";

// These were written down before any was run. The first crowd is larger than advise ever starts.
std::vector<Load> loads() {
  const std::string any = "\\set id random(1, 100000)\n";
  const std::string look_up = "SELECT stock FROM items WHERE id = :id;\n";
  const std::string take = "UPDATE items SET stock = stock - 1 WHERE id = :id;\n";
  return {
      {"look-up", "prepared", 6000, 0, any + look_up},
      {"order", "simple", 2000, 0,
       any + "BEGIN;\n" + look_up + take + "INSERT INTO orders VALUES (:id, now());\nEND;\n"},
      {"report", "extended", 0, 1500,
       any + "BEGIN ISOLATION LEVEL REPEATABLE READ;\n" + look_up + look_up + look_up + "END;\n"},
      {"update", "prepared", 0, 1000, any + take},
      {"temporary table", "simple", 1500, 0,
       "BEGIN;\nCREATE TEMP TABLE basket (item int PRIMARY KEY) ON COMMIT DROP;\n"
       "INSERT INTO basket VALUES (1);\nEND;\n"},
      {"truncate", "simple", 1000, 0, "INSERT INTO staging VALUES (1);\nTRUNCATE staging;\n"}};
}

struct Asked {
  Asked(const std::string& conf, Strings options)
      : measured(Measured::kAdvise, with_conf(conf, std::move(options))) {}

  static Strings with_conf(const std::string& conf, Strings options) {
    replace_file(scratch() / "postgresql.conf", conf);
    options.insert(options.end(), {"--conf", scratch() / "postgresql.conf"});
    return options;
  }

  const Measured measured;
  const Question question = question_in(measured.summary.scenario().study);
  const Advice advice{measured.summary, question, question.setups.front()};
};

Estimate spread_of(const std::vector<double>& samples) {
  return {median(samples), std::ranges::min(samples), std::ranges::max(samples)};
}

std::string in_words(const Estimate& figure, const char* unit) {
  return fmt::format("{:.3g}{} ({:.3g} to {:.3g})", figure.value, unit, figure.low, figure.high);
}

// Each turn has fresh tables, and lasts as long as one of advise's.
Estimate share_lost_in_pgbench(PlainServer& server, const Load& load) {
  const auto rate = [&](int others) {
    server.await_nobody();
    server.psql("DROP TABLE IF EXISTS items, orders, staging;\n" + std::string(kSetUp) +
                "VACUUM ANALYZE;");
    const std::deque<Connection> crowd =
        server.connect(others, load.open > 0 ? "BEGIN; SELECT txid_current()" : "");
    return server.tps({"-M", load.protocol, "-f", scratch() / "script.pgbench"});
  };
  std::vector<double> shares;
  for (int round = 0; round < kRounds; ++round) {
    const double alone = rate(0);
    shares.push_back(1 - rate(load.idle + load.open) / alone);
  }
  return at_least_zero(spread_of(shares));
}

void scripts(const Strings& bindirs) {
  int near = 0;
  int inside = 0;
  replace_file(scratch() / "setup.sql", kSetUp);
  for (const std::string& bindir : bindirs) {
    for (const Load& load : loads()) {
      const int crowd = load.idle + load.open;
      replace_file(scratch() / "script.pgbench", load.script);
      const Asked asked(
          fmt::format("shared_buffers = 1GB\nsynchronous_commit = off\nmax_connections = {}\n",
                      crowd + 100),
          {"--release", release_in(bindir), "--bindir", bindir, "--idle", std::to_string(load.idle),
           "--open", std::to_string(load.open), "--protocol", load.protocol, "--script",
           scratch() / "script.pgbench", "--setup", scratch() / "setup.sql"});
      const Estimate said = asked.advice.usual(load.open > 0).share_lost(crowd).times(100);
      PlainServer server(bindir, {"server.shared_buffers=1GB", "server.settings.fsync=on",
                                  fmt::format("server.max_connections={}", crowd + 100)});
      const Estimate found = share_lost_in_pgbench(server, load).times(100);
      near += std::abs(said.value - found.value) <= 10 ? 1 : 0;
      inside += said.low <= found.value && found.value <= said.high ? 1 : 0;
      fmt::print("{:11} {}, {}: advise {}, pgbench {}\n", "", release_in(bindir), load.name,
                 in_words(said, "%"), in_words(found, "%"));
      std::fflush(stdout);
    }
  }
  const double all = bindirs.size() * loads().size();
  at_least("advise, losses within 10 points of plain pgbench's", {1.0 * near}, all * 10 / 12);
  at_least("advise, plain pgbench's losses inside its range", {1.0 * inside}, all * 9 / 12);
}

// The standby replays when the job is over, since it would otherwise share the primary's cores.
void jobs(const std::string& bindir) {
  const std::string pool = "20GB";  // larger than advise ever starts
  const Asked asked("max_connections = 1100\nshared_buffers = " + pool,
                    {"--release", release_in(bindir), "--bindir", bindir, "--idle", "1000",
                     "--drop", std::to_string(kTables), "--partitioned", "--standby"});
  PlainServer server(bindir, {"server.max_connections=1100", "server.shared_buffers=" + pool,
                              "standby.enabled=true", "server.settings.fsync=on",
                              "server.settings.synchronous_commit=on"});
  const std::deque<Connection> crowd = server.connect(1000, "");
  for (const BatchCost& batch : asked.advice.batches) {
    if (batch.size != 1 && batch.size != 100) continue;
    std::string make = "CREATE TABLE parent (n int) PARTITION BY LIST (n);\n";
    std::string drop;
    for (int i = 0; i < kTables; ++i) {
      make += fmt::format("CREATE TABLE p{0} PARTITION OF parent FOR VALUES IN ({0});\n", i);
      drop += fmt::format("{}DROP TABLE p{};\n{}", i % batch.size == 0 ? "BEGIN;\n" : "", i,
                          (i + 1) % batch.size == 0 ? "END;\n" : "");
    }
    std::vector<double> job;
    std::vector<double> replay;
    for (int round = 0; round < 3; ++round) {
      server.psql("DROP TABLE IF EXISTS parent;\nBEGIN;\n" + make + "END;\n");
      replay.push_back(server.time_to_replay([&] {
        const Nanos start = now();
        server.psql(drop);
        job.push_back(now() - start);
      }));
    }
    for (const auto& [what, said, found] : {std::tuple{"job", batch.job_ns, spread_of(job)},
                                            {"replay", batch.replay_ns, spread_of(replay)}}) {
      at_most(fmt::format("advise {}, {} by {}, percent off", release_in(bindir), what, batch.size),
              {100 * std::abs(said.value / found.value - 1)}, 30,
              "advise " + in_words(said.times(1.0 / kSecond), " s") + ", psql " +
                  in_words(found.times(1.0 / kSecond), " s"));
    }
  }
}

Strings bindirs() {
  raise_soft_limits();
  const char* given = std::getenv("CONNRIG_BENCH_BINDIRS");
  return split(given != nullptr ? given : default_bindir().string(), ':');
}

}  // namespace

void advise() { scripts(bindirs()); }

void advise_drops() { std::ranges::for_each(bindirs(), jobs); }

// Five runs make ten pairs.
void decision() {
  std::vector<Strings> decisions;
  std::vector<double> seconds;
  int alike = 0;
  while (decisions.size() < 5) {
    const Nanos start = now();
    const Asked asked(
        "shared_buffers = 32GB\nmax_connections = 3000\n",
        {"--release", "16", "--idle", "2000", "--drop", "5000", "--partitioned", "--standby"});
    seconds.push_back(1.0 * (now() - start) / kSecond);
    Strings remedies;
    for (const Recommendation& each : changes_for(asked.question, asked.advice))
      remedies.push_back(each.id + (each.id == "batch" ? format_count(each.amount) : ""));
    alike += std::ranges::count(decisions, remedies);
    decisions.push_back(remedies);
  }
  at_most("advise, seconds for the README's question", spread_of(seconds), 180);
  Strings all;
  for (const Strings& each : decisions) all.push_back(join(each, " "));
  at_least("advise, pairs of runs in ten with the same decision", {1.0 * alike}, 9,
           join(all, "; "));
}

}  // namespace bench
