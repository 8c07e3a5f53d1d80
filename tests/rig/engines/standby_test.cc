// Partitions, rows of many xids and a streaming standby, on throwaway clusters.

#include <csignal>

#include "tests/rig/engines/postgres_fixture.h"

namespace tests {
namespace {

using testing::Each;
using testing::ElementsAre;

using RealStandbyTest = PostgresTest;

constexpr char kDrops[] =
    "s.toml --set groups.probe.workload=drop --set groups.probe.relations=4 --set "
    "groups.probe.blocks=3 "
    "--set groups.probe.indexes=2 --set groups.probe.toast=true ";

TEST_F(RealStandbyTest, PartitionsAreDroppedAndReplayed) {
  const Ended ended = finish(
      kDrops +
      std::string(
          "--out r --set groups.probe.partitioned=true --set groups.probe.count=2 --set "
          "groups.probe.batch=2 --set standby.enabled=true --set standby.shared_buffers=16MB"));
  ASSERT_EQ(ended.status, 0) << ended.err;
  EXPECT_THAT(column(ended.rows(), "group"), ElementsAre("probe", "replay"));
  EXPECT_THAT(column(ended.rows(), "ops"), Each("8"));
  EXPECT_THAT(column(ended.rows(), "parent_locked_ns"), ElementsAre(Not(""), ""));
  EXPECT_THAT(column(ended.rows(), "lag_ns"), ElementsAre("", Not("")));
  EXPECT_THAT(unwrapped(connrig("report r").out), HasSubstr("standby.shared_buffers = 16MB"));
}

TEST_F(RealStandbyTest, OneThatReplaysAfterwardsHasTheWholeJobToDo) {
  const Ended ended = finish(
      kDrops +
      std::string("--out r --set standby.enabled=true --set standby.replays_afterwards=true --set "
                  "server.settings.fsync=on"));
  ASSERT_EQ(ended.status, 0) << ended.err;
  EXPECT_THAT(column(ended.rows(), "ops"), Each("4"));
  EXPECT_THAT(rig::read_if_there("r/samples.jsonl"), HasSubstr("replay_waited_ns"));
}

TEST_F(RealStandbyTest, EveryStatementRuns) {
  const Ended ended = finish(
      kDrops + std::string("--sweep groups.probe.statement=drop,truncate,truncate_new,vacuum"));
  EXPECT_EQ(column(ended.rows(), "status"), Strings(4, "ok")) << ended.err;
}

TEST_F(RealStandbyTest, RowsOfASpanHaveThatManyXidsInNoOrder) {
  write("span.sql",
        "SELECT 1 / (count(DISTINCT x) = 100 AND max(x) - min(x) = 990 AND abs(corr(x, place)) < "
        "0.5)::int FROM "
        "(SELECT xmin::text::int AS x, rank() OVER (ORDER BY ctid) AS place FROM g0_rows) AS rows");
  const Ended ended =
      script("span.sql",
             "--set groups.a.workload=snapshot --set groups.a.checks=100 --set groups.a.span=1000");
  EXPECT_EQ(ended.status, 0) << ended.err;
}

TEST_F(RealStandbyTest, GroupsOnTheStandbyAreInRecoveryAndFindTheirTables) {
  write("all.toml", kScenario + std::string(R"toml(
    standby = { enabled = true, settings.work_mem = "7MB" }
    groups.idle = { workload = "idle", holds = "locks", count = 9, on = "standby" }
    groups.read = { workload = "read", blocks = 10, on = "standby" }
    groups.rows = { workload = "visibility", span = 100, on = "standby" }
    groups.clients = { workload = "transaction", on = "standby" }
    [groups.check]
    workload = "sql"
    on = "standby"
    setup = "CREATE TABLE t AS SELECT 1"
    script = "SELECT 1 / (pg_is_in_recovery() AND count(*) = 1 AND current_setting('work_mem') = '7MB')::int FROM t")toml"));
  const Ended ended =
      finish("all.toml --set measure.duration=300ms --set groups.probe.workload=commit");
  EXPECT_EQ(column(ended.rows(), "status"), Strings(6, "ok")) << ended.err;
}

TEST_F(RealStandbyTest, PgbenchIsReplayedAndHeldSnapshotsNeedFeedback) {
  const std::string words =
      "s.toml --set standby.enabled=true --set groups.crowd.on=standby --set "
      "groups.crowd.holds=snapshot --set "
      "groups.probe.workload=transaction --set groups.probe.like=tpcb-like --set "
      "groups.probe.count=2 --set measure.duration=200ms";
  EXPECT_THAT(finish(words).err, HasSubstr("standby.settings.hot_standby_feedback"));
  const Ended ended = finish(words + " --set groups.crowd.count=0");
  ASSERT_THAT(column(ended.rows(), "status"), ElementsAre("ok", "ok")) << ended.err;
  EXPECT_EQ(ended.rows()[0].at("ops"), ended.rows()[1].at("ops"));
}

TEST_F(RealStandbyTest, NeitherASignalNorACrashLeavesEitherServerBehind) {
  for (const int signal : {SIGINT, SIGKILL, 0}) {
    Running running(
        run("s.toml --set standby.enabled=true --set groups.probe.on=standby --set "
            "measure.duration=1h"));
    const pid_t backend = await_backends();
    signal == 0 ? kill(backend, SIGKILL) : kill(running.pid(), signal);
    const Ended ended = running.wait();
    EXPECT_EQ(ended.status, signal == 0 ? 1 : 128 + signal);
    EXPECT_TRUE(signal != 0 ||
                ended.err.find("on the standby, the server crashed") != std::string::npos)
        << ended.err;
    expect_nothing_left();
  }
}

TEST_F(RealStandbyTest, ValidateJudgesItsLines) {
  const Ended ended = connrig(
      "validate --backends 5 --pool 256MB --set measure.repeats=1 --set groups.probe.relations=10 "
      "--set groups.probe.span=100 "
      "--set measure.duration=30ms --format csv --line 10 --line 11 --line 12 --line 13 --line 14 "
      "--bindir " +
      bindir());
  ASSERT_EQ(ended.status, status_for_verdicts(ended)) << ended.err;
  ASSERT_EQ(ended.rows().size(), 8);
  for (const char* slope : {"emulated_ns", "real_ns"})
    EXPECT_THAT(column(ended.rows(), slope), Each(Not("")));
}

}  // namespace
}  // namespace tests
