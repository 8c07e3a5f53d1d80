// The postgres engine on somebody's own server, which is a throwaway cluster here.

#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>

#include "rig/base/errors.h"
#include "rig/base/process.h"
#include "rig/engines/postgres/preflight.h"
#include "rig/engines/postgres/server.h"
#include "rig/engines/table/engines.h"
#include "rig/scenario/load.h"
#include "rig/stats/summary.h"
#include "rig/store/store.h"
#include "tests/rig/engines/postgres_fixture.h"

namespace tests {
namespace {

constexpr char kInventory[] =
    "SELECT (SELECT count(*) FROM pg_namespace WHERE nspname !~ '^pg_'), (SELECT count(*) FROM "
    "pg_class), count(*) FROM pg_proc";

class ExistingTest : public PostgresTest {
 protected:
  void SetUp() override {
    PostgresTest::SetUp();
    installation_.emplace(loop_, bindir());
    server_ = rig::start_throwaway(
        loop_, *installation_,
        rig::load_scenario(rig::schema(), "s.toml", {.sets = {"server.max_connections=30"}})
            .points[0],
        installation_->pristine_data(60 * rig::kSecond));
    owner_.emplace(loop_, server_->address(), 60 * rig::kSecond);
    owner_->query(
        "CREATE TABLE g1_b0_t0 (); CREATE ROLE guest LOGIN; CREATE TABLE accounts (); "
        "ALTER TABLE accounts OWNER TO guest; GRANT CREATE ON DATABASE postgres TO guest");
    before_ = owner_->query(kInventory);
  }

  void TearDown() override {
    pooler_.reset();
    owner_.reset();
    server_.reset();
    installation_.reset();
    PostgresTest::TearDown();
  }

  std::string host() const { return server_->address().at("host"); }
  static Strings dsn_of(const std::string& host) {
    return {"--set", "server.dsn=host=" + host + " user=guest dbname=postgres password=secret"};
  }
  Ended run_sql(const std::string& sql, const std::string& host, const std::string& words = "") {
    Strings more = dsn_of(host);
    more.insert(more.end(), {"--set", "groups.probe.script=" + sql});
    return connrig("run s.toml --set groups.probe.workload=sql " + words, more);
  }

  // A backend exits a moment after its client.
  void await_no_guest() {
    eventually([&] {
      return owner_->query("SELECT 1 FROM pg_stat_activity WHERE usename = 'guest'").empty();
    });
  }

  // A pgbouncer before the server, on a Unix socket of its own. Returns that socket's folder.
  std::string start_pooler(const std::string& settings) {
    pooler_.reset();
    pooler_.emplace(loop_, [&](const Path& folder) {
      write("users", "\"guest\" \"\"\n");
      write("pgbouncer.ini", "[databases]\npostgres = host=" + host() +
                                 "\n[pgbouncer]\nlisten_port = 5432\nauth_type = trust\n"
                                 "auth_file = users\nunix_socket_dir = " +
                                 folder.string() + "\n" + settings + "\n");
      rig::execute({"/usr/sbin/pgbouncer", "pgbouncer.ini"});
    });
    eventually([&] { return pooler_->log().find("process up") != std::string::npos; });
    return pooler_->folder();
  }

  rig::EventLoop loop_;
  std::optional<rig::Installation> installation_;
  std::unique_ptr<rig::Server> server_;
  std::optional<rig::Connection> owner_;
  std::optional<rig::Guardian> pooler_;
  rig::Connection::Rows before_;
};

TEST_F(ExistingTest, PgbenchKeepsToTheRigsSchemaAndThePasswordOffItsCommandLine) {
  owner_->query(
      "CREATE TABLE pgbench_accounts AS SELECT 7 AS mine; ALTER TABLE pgbench_accounts OWNER TO "
      "guest");
  before_ = owner_->query(kInventory);
  write("spy.pgbench", "\\shell cat /proc/$PPID/cmdline >>seen\nSELECT FROM made;\n");
  write("spy.sql", "\\! cat /proc/$PPID/cmdline >>seen\nCREATE TABLE made ();\n");
  const Ended ended = connrig(
      "run s.toml --set groups.probe.workload=pgbench --set "
      "groups.probe.script=tpcb-like,spy.pgbench "
      "--set groups.probe.partitions=2 --set groups.probe.setup=spy.sql",
      dsn_of(host()));
  EXPECT_EQ(ended.status, 0) << ended.err;
  EXPECT_EQ(owner_->query(kInventory), before_);
  EXPECT_EQ(owner_->query("SELECT mine FROM pgbench_accounts").at(0).at(0), "7");
  EXPECT_THAT(rig::read_if_there("seen"),
              testing::AllOf(HasSubstr("user='guest'"), Not(HasSubstr("secret"))));
}

TEST_F(ExistingTest, AdviseCountsItsConnectionsAsAnOrdinaryRoleAndWritesNothing) {
  rig::Connection idle(loop_, server_->address(), 60 * rig::kSecond);
  rig::Connection open(loop_, server_->address(), 60 * rig::kSecond);
  open.query("BEGIN; SELECT txid_current()");
  const auto next_xid = [&] {
    return owner_->query("SELECT txid_snapshot_xmax(txid_current_snapshot())");
  };
  const Strings dsn = {"--dsn", "host=" + host() + " user=guest dbname=postgres password=secret"};
  for (const bool may_see : {false, true}) {
    if (may_see) owner_->query("GRANT pg_monitor TO guest");
    const rig::Connection::Rows xid = next_xid();
    const Ended ended = connrig(
        "advise --set measure.repeats=1 --set measure.duration=50ms --bindir " + bindir(), dsn);
    EXPECT_EQ(ended.status, 0) << ended.err;
    EXPECT_THAT(unwrapped(ended.out),
                testing::AllOf(HasSubstr("max_connections 30"), HasSubstr("2 idle connections"),
                               HasSubstr("open = 1 (the server)")));
    EXPECT_EQ(unwrapped(ended.out + ended.err).find("pg_monitor") == std::string::npos, may_see);
    EXPECT_EQ(next_xid(), xid);
  }
  EXPECT_EQ(owner_->query(kInventory), before_);
  EXPECT_EQ(shell("grep -r secret results").status, 1);
}

TEST_F(ExistingTest, ItsLockTableIsNeverFilledAndItGetsNoStandby) {
  const Ended many = connrig(
      "run s.toml --set groups.probe.workload=drop --set groups.probe.relations=1M --set "
      "groups.probe.batch=1M",
      dsn_of(host()));
  EXPECT_EQ(many.status, 2);
  EXPECT_THAT(many.err, HasSubstr("locks at once"));
  EXPECT_THAT(connrig("run s.toml --set standby.enabled=true", dsn_of(host())).err,
              HasSubstr("standby.enabled: "));
}

TEST_F(ExistingTest, ItIsUsedOnlyByNameAndLeftAsItWas) {
  const Strings dsn = dsn_of(host());
  const std::size_t operations = write_every_workload();
  const Ended all =
      connrig("run every.toml --format csv --out r --set server.settings.work_mem=5MB", dsn);
  EXPECT_EQ(column(all.rows(), "status"), Strings(operations, "ok")) << all.err;
  EXPECT_THAT(all.err + shell("cat r/*").out, Not(HasSubstr("secret")));

  write("like_ours.sql",
        "CREATE FUNCTION my_functions_f(int) RETURNS int LANGUAGE sql AS 'SELECT 1'");
  write("one.sql", "SELECT 1");
  EXPECT_EQ(connrig("run s.toml --set groups.probe.workload=sql --set groups.probe.script=one.sql "
                    "--set groups.probe.setup=like_ours.sql",
                    dsn)
                .status,
            0);

  Running interrupted(
      command("run s.toml --set groups.probe.workload=drop --set groups.probe.relations=300 --set "
              "groups.probe.think_time=1h",
              dsn));
  eventually(
      [&] { return std::stoi(owner_->query(kInventory)[0][1]) == std::stoi(before_[0][1]) + 299; });
  kill(interrupted.pid(), SIGINT);
  EXPECT_EQ(interrupted.wait().status, 128 + SIGINT);
  EXPECT_EQ(owner_->query(kInventory), before_);

  EXPECT_THAT(connrig("run s.toml --connections 40", dsn).err,
              HasSubstr("needs 43 connections, and the server has 29 free slots"));
  EXPECT_THAT(connrig("run s.toml --set server.shared_buffers=1GB", dsn).err,
              HasSubstr("the existing server has 128MB"));
  EXPECT_THAT(connrig("run s.toml --set server.settings.fsync=on", dsn).err,
              HasSubstr("server.settings.fsync: "));

  const std::string environment =
      "PGHOST=" + host() +
      " PGUSER=guest PGDATABASE=postgres PGOPTIONS=--nonsense $CONNRIG run s.toml ";
  EXPECT_EQ(shell(environment + "--set server.dsn=dbname=postgres").status, 2);
  EXPECT_EQ(shell(environment +
                  "--set groups.probe.workload=sql --set 'groups.probe.script=TABLE g1_b0_t0'")
                .status,
            1)
      << "it has a server of its own";
}

TEST_F(ExistingTest, APoolerIsRefusedBeforeAnythingRuns) {
  for (const std::string settings :
       {"", "ignore_startup_parameters = options",
        "ignore_startup_parameters = options\npool_mode = transaction"}) {
    const Ended ended = run_sql("DROP TABLE IF EXISTS accounts", start_pooler(settings));
    EXPECT_EQ(ended.status, 2) << settings;
    EXPECT_THAT(ended.err, HasSubstr("give the server's own host and port"));
    EXPECT_EQ(owner_->query(kInventory), before_);
  }
}

// As when a host list, or DNS, sends a later connection elsewhere than the first.
TEST_F(ExistingTest, EachSessionMustShowThatItIsInTheSchema) {
  const rig::Point point =
      rig::load_scenario(rig::schema(), "s.toml", {.sets = {dsn_of(host())[1]}}).points[0];
  const std::unique_ptr<rig::Server> existing = rig::use_existing(
      loop_, rig::direct_address(loop_, point.server.dsn.content, 60 * rig::kSecond), point);
  const auto passes = [&](const std::string& through, const std::string& first) {
    rig::Address address = existing->address();
    address["host"] = through;
    rig::Connection session(loop_, address, 60 * rig::kSecond);
    session.query(first);
    bool has_passed = false;
    existing->check_schema(session, [&] { has_passed = true; });
    return loop_.run_until([&] { return has_passed; }, rig::kForever);
  };
  const auto fails = testing::ThrowsMessage<rig::PointFailure>(HasSubstr("not the rig's own"));
  EXPECT_TRUE(passes(host(), "CREATE TEMP TABLE t ()"));
  EXPECT_THAT([&] { passes(host(), "SET search_path = " + existing->name() + ", public"); }, fails);
  const std::string pooler = start_pooler("ignore_startup_parameters = options");
  EXPECT_THAT([&] { passes(pooler, "SELECT 1"); }, fails);
}

TEST_F(ExistingTest, ASetupThatWouldLeaveTheSchemaIsRefused) {
  write("s.toml", kScenario + std::string(R"(
    groups.a = { workload = "sql", script = "SELECT 1", setup = "SET search_path = public" }
    groups.probe.setup = "DROP TABLE IF EXISTS accounts")"));
  const Ended ended = run_sql("DROP TABLE IF EXISTS accounts", host());
  EXPECT_EQ(ended.status, 2);
  EXPECT_THAT(ended.err, HasSubstr("groups.a.setup: line 1: it chooses another schema"));
  EXPECT_EQ(owner_->query(kInventory), before_);
}

TEST_F(ExistingTest, ItsTimeoutsAndIsolationLevelAreOverriddenAndRecorded) {
  owner_->query(
      "ALTER ROLE guest SET default_transaction_isolation = serializable; "
      "ALTER ROLE guest SET statement_timeout = 1");
  if (owner_->version() >= 90600)
    owner_->query("ALTER ROLE guest SET idle_in_transaction_session_timeout = 1");
  const auto has_level = [](const std::string& level) {
    return "SELECT pg_sleep(0.01), 1 / (current_setting('transaction_isolation') = '" + level +
           "')::int";
  };
  const Ended ended = run_sql(has_level("read committed"), host(), "--format json");
  EXPECT_EQ(ended.status, 0) << ended.err;
  EXPECT_THAT(ended.out,
              testing::AllOf(HasSubstr(R"("default_transaction_isolation": "read committed")"),
                             HasSubstr(R"("statement_timeout": "0")")));
  EXPECT_EQ(run_sql(has_level("serializable"), host(),
                    "--set server.settings.default_transaction_isolation=serializable")
                .status,
            0);
  EXPECT_EQ(owner_->query(kInventory), before_) << "the clean-up met a timeout";
}

TEST_F(ExistingTest, WhatTheRoleLacksIsRefusedWithTheStatementThatMendsIt) {
  const std::tuple<const char*, const char*, const char*> table[] = {
      {"REVOKE CREATE ON DATABASE postgres FROM guest",
       "GRANT CREATE ON DATABASE postgres TO guest", nullptr},
      {"REVOKE USAGE ON LANGUAGE plpgsql FROM public", "GRANT USAGE ON LANGUAGE plpgsql TO guest",
       nullptr},
      {"ALTER ROLE guest SET default_transaction_read_only = on", "ALTER ROLE guest RESET ALL",
       "without default_transaction_read_only"},
      {"ALTER ROLE guest CONNECTION LIMIT 5", "ALTER ROLE guest CONNECTION LIMIT 6",
       "needs 6 connections, and the role guest has 5 free slots; lower the counts, or raise its "
       "CONNECTION LIMIT"},
      {"ALTER DATABASE postgres CONNECTION LIMIT 6", "ALTER DATABASE postgres CONNECTION LIMIT 7",
       "the database postgres has 5 free slots"}};
  for (const auto& [harm, cure, message] : table) {
    owner_->query(harm);
    await_no_guest();
    const Ended ended = connrig("run s.toml", dsn_of(host()));
    EXPECT_EQ(ended.status, 2);
    EXPECT_THAT(ended.err, HasSubstr(message != nullptr ? message : cure));
    owner_->query(cure);
  }
  await_no_guest();
  const Ended ended = connrig("run s.toml", dsn_of(host()));
  EXPECT_EQ(ended.status, 0) << ended.err;
}

TEST_F(ExistingTest, AStandbyIsRefused) {
  if (owner_->version() < 100000) GTEST_SKIP() << "the rig cannot make one";
  const rig::Point point =
      rig::load_scenario(rig::schema(), "s.toml", {.sets = {"standby.enabled=true"}}).points[0];
  const auto primary = rig::start_throwaway(loop_, *installation_, point,
                                            installation_->pristine_data(60 * rig::kSecond));
  const auto standby = rig::start_standby(loop_, *installation_, point, *primary);
  const Ended ended = connrig("run s.toml", {"--set", "server.dsn=" + standby->address().as_dsn()});
  EXPECT_EQ(ended.status, 2);
  EXPECT_THAT(ended.err, HasSubstr("it is a standby"));
}

TEST_F(ExistingTest, ATenthOfItsSlotsIsLeftAndTheRunSaysWhatItWillUse) {
  const Ended greedy = connrig("run s.toml --connections 24", dsn_of(host()));
  EXPECT_EQ(greedy.status, 2);
  EXPECT_THAT(
      greedy.err,
      HasSubstr(
          "needs 27 connections, and the server has 29 free slots, with 3 to be left for others"));
  await_no_guest();
  const Ended allowed =
      connrig("run s.toml --connections 26 --set server.leave_free=0", dsn_of(host()));
  EXPECT_EQ(allowed.status, 0) << allowed.err;
  await_no_guest();

  const auto next_xid = [&] {
    return std::stoll(owner_->query("SELECT txid_snapshot_xmax(txid_current_snapshot())")[0][0]);
  };
  const std::string drop =
      "run s.toml --set groups.probe.workload=drop --set groups.probe.relations=200 --set "
      "groups.probe.blocks=3";
  const long long first = next_xid();
  EXPECT_THAT(
      connrig(drop + " --dry-run", dsn_of(host())).err,
      testing::ContainsRegex("up to 6 connections, about [0-9]+ locks? and 6.25 MB of tables at "
                             "once, and about 406 xids in all.*hold back vacuum"));
  EXPECT_EQ(next_xid(), first) << "a dry run writes nothing";
  EXPECT_EQ(connrig(drop, dsn_of(host())).status, 0);
  EXPECT_THAT(next_xid() - first, testing::AllOf(testing::Ge(200), testing::Le(406)));
  EXPECT_THAT(
      connrig("run s.toml --dry-run --set groups.probe.workload=commit", dsn_of(host())).err,
      HasSubstr("20.0 ms of writing without a pause"));
}

TEST_F(ExistingTest, AShippedScenarioTakesItsSizesAndAnyOtherKeyCanBeUnset) {
  const std::string brief = " --set engine=postgres --set measure.repeats=1 --format csv";
  const Ended shipped = connrig(
      "run drop-backends --case backends --connections 0,2 --set groups.probe.relations=5" + brief,
      dsn_of(host()));
  EXPECT_EQ(column(shipped.rows(), "status"), Strings(2, "ok")) << shipped.err;
  EXPECT_THAT(shipped.err, HasSubstr("server.max_connections: the existing server keeps its own"));
  const Ended demo = connrig(
      "run demo --case commit --connections 2 --unset server.release" + brief, dsn_of(host()));
  EXPECT_EQ(column(demo.rows(), "status"), Strings(1, "ok")) << demo.err;

  write("s.toml", kScenario + std::string("\nserver.shared_buffers = '1GB'"));
  EXPECT_THAT(connrig("run s.toml", dsn_of(host())).err,
              HasSubstr("with --unset server.shared_buffers"));
  EXPECT_EQ(connrig("run s.toml --unset server.shared_buffers", dsn_of(host())).status, 0);
}

TEST_F(ExistingTest, AFigurePerBufferIsOfTheServersOwnPool) {
  const auto small = rig::start_throwaway(
      loop_, *installation_,
      rig::load_scenario(rig::schema(), "s.toml", {.sets = {"server.shared_buffers=16MB"}})
          .points[0],
      installation_->pristine_data(60 * rig::kSecond));
  const Ended ended = connrig(
      "run drop-gc --set engine=postgres --set groups.probe.relations=5 --set "
      "groups.probe.sample=all --set measure.repeats=1 --out r",
      {"--set", "server.dsn=" + small->address().as_dsn()});
  EXPECT_THAT(unwrapped(ended.out), HasSubstr("server.shared_buffers is 16MB, not 10GB"))
      << ended.err;
  const rig::Run run = rig::load_for_report("r");
  EXPECT_EQ(rig::Summary(run).contrasts.at(1).our_divisor, 2048);
}

TEST_F(ExistingTest, TheNextRunDropsAKilledRunsSchemaAndNoOther) {
  owner_->query("CREATE SCHEMA connrig_0123456789abcdef AUTHORIZATION guest");
  before_ = owner_->query(kInventory);
  Running killed(command("run s.toml --set measure.duration=1h", dsn_of(host())));
  await_backends();
  const rig::Connection::Rows in_use = owner_->query(kInventory);
  EXPECT_EQ(connrig("run s.toml", dsn_of(host())).status, 0);
  EXPECT_EQ(owner_->query(kInventory), in_use);
  EXPECT_FALSE(killed.has_ended());

  kill(killed.pid(), SIGKILL);
  await_no_guest();
  EXPECT_NE(owner_->query(kInventory), before_);
  EXPECT_THAT(connrig("run s.toml", dsn_of(host())).err, HasSubstr("which a killed run had left"));
  EXPECT_EQ(owner_->query(kInventory), before_);
}

TEST_F(ExistingTest, ASilentHostIsPassedOverOrGivenUpAndASignalIsHeard) {
  // It listens, and never answers.
  const std::string folder = host() + "/silent";
  std::filesystem::create_directory(folder);
  const rig::Fd silent(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{AF_UNIX};
  (folder + "/.s.PGSQL.5432").copy(address.sun_path, sizeof(address.sun_path) - 1);
  ASSERT_EQ(bind(silent.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)), 0);
  ASSERT_EQ(listen(silent.get(), 8), 0);

  Running waiting(command("run s.toml", dsn_of(folder + " connect_timeout=0")));
  const rig::Fd caller(accept(silent.get(), nullptr, nullptr));
  kill(waiting.pid(), SIGTERM);
  EXPECT_EQ(waiting.wait().status, 128 + SIGTERM);
  EXPECT_THAT(connrig("run s.toml --set measure.timeout=50ms", dsn_of(folder)).err,
              HasSubstr("does not answer"));
  const Ended second = connrig("run s.toml", dsn_of(folder + "," + host() + " connect_timeout=2"));
  EXPECT_EQ(second.status, 0) << second.err;
  std::filesystem::remove_all(folder);
}

TEST_F(ExistingTest, AServiceMustNameAHostAndItsOptionsReachEverySession) {
  write("services",
        "[good]\nhost=" + host() +
            "\nuser=guest\ndbname=postgres\noptions=-c work_mem=7MB\n[bare]\nuser=guest\n");
  write("q.sql", "SELECT 1 / (current_setting('work_mem') = '7MB')::int");
  const std::string run =
      "PGSERVICEFILE=services $CONNRIG run s.toml --set groups.probe.workload=sql --set "
      "groups.probe.script=q.sql --set server.dsn=service=";
  const Ended good = shell(run + "good");
  EXPECT_EQ(good.status, 0) << good.err;
  EXPECT_THAT(shell(run + "bare").err, HasSubstr("no default is used"));
  EXPECT_THAT(connrig("run s.toml", dsn_of("," + host())).err, HasSubstr("no default is used"));
}

TEST_F(ExistingTest, ARemedyDoesNotDependOnTheServersLanguage) {
  rig::Address guest = server_->address();
  guest["user"] = "guest";
  owner_->query("ALTER ROLE guest CONNECTION LIMIT 0");
  EXPECT_THAT([&] { rig::Connection(loop_, guest, 60 * rig::kSecond); },
              testing::ThrowsMessage<rig::PointFailure>(testing::AllOf(
                  testing::StartsWith("a CONNECTION LIMIT is reached"),
                  testing::EndsWith("FATAL: too many connections for role \"guest\""))));
  EXPECT_THAT(
      [&] { owner_->query("DO $$ BEGIN RAISE 'zu viele' USING ERRCODE = '53300'; END $$"); },
      testing::ThrowsMessage<rig::PointFailure>(HasSubstr("allows no more connections")));
}

}  // namespace
}  // namespace tests
