// --shard and merge, as a user runs them.

#include <csignal>

#include "rig/base/cpus.h"
#include "rig/store/store.h"
#include "tests/support/connrig.h"

namespace tests {
namespace {

using testing::AllOf;

constexpr char kSimulated[] = R"(
  engine = "simulator"
  groups.probe = { workload = "commit", work = "10us" }
  measure = { repeats = 3, duration = "5ms" }
  sweep = { "groups.probe.count" = [2, 4, 8], "server.release" = [13, 18] })";

constexpr char kEmulated[] = R"(
  groups.crowd.workload = "idle"
  measure = { repeats = 5, duration = "15ms", patience = 0 }
  server.snapshot_reuse = false
  sweep = { "groups.crowd.count" = [2, 20], "server.release" = [13, 18] }
  cases = [{ name = "a", groups.probe.workload = "snapshot" },
           { name = "b", groups.probe.workload = "commit" }])";

class ShardsTest : public ProgramTest {
 protected:
  static std::string shard(int number) {
    return "run s.toml --resume --shard " + std::to_string(number) + "/4 --out p" +
           std::to_string(number);
  }

  static void run_four_and_kill_one() {
    Running killed(command(shard(2)));
    eventually([] { return saved_lines("p2") > 0; });
    kill(killed.pid(), SIGKILL);
    killed.wait();
    for (const int number : {1, 2, 3, 4}) ASSERT_EQ(connrig(shard(number)).status, 0);
  }

  static std::string refusal(const std::string& words) {
    const Ended ended = connrig(words);
    EXPECT_EQ(ended.status, 2) << words;
    return ended.err;
  }
};

TEST_F(ShardsTest, SimulatedShardsMergeIntoExactlyTheUnshardedRun) {
  write("s.toml", kSimulated);
  run_four_and_kill_one();
  const Ended whole = connrig("run s.toml --format csv --out whole");
  ASSERT_EQ(column(whole.rows(), "repeats"), Strings(6, "3"));
  EXPECT_EQ(connrig("merge p1 p2 p3 p4 --format csv --out m").out, whole.out);
  const auto findings = [](const std::string& folder) {
    const std::string text = connrig("report --format json " + folder).out;
    return text.substr(text.find("\"rows\""));
  };
  EXPECT_EQ(findings("m"), findings("whole"));

  connrig("merge p4 p2 --out half");
  connrig("merge p3 half p1 --out again");
  EXPECT_EQ(shell("diff -r m again").status, 0);
}

TEST_F(ShardsTest, EmulatedShardsMergeIntoTheSameRowsAndSayWhatIsMissing) {
  write("s.toml", kEmulated);
  run_four_and_kill_one();
  const Ended whole = connrig("run s.toml --format csv");
  const Ended merged = connrig("merge p1 p2 p3 p4 --format csv --out m");
  EXPECT_EQ(merged.status, 0);
  EXPECT_THAT(merged.err, Not(HasSubstr("Shards ran at the same time")));
  EXPECT_EQ(rig::split(merged.out, '\n').front(), rig::split(whole.out, '\n').front());
  for (const char* name : {"case", "groups.crowd.count", "server.release", "status", "repeats",
                           "procs_scanned_per_op"})
    EXPECT_EQ(column(merged.rows(), name), column(whole.rows(), name)) << name;
  EXPECT_THAT(unwrapped(connrig("report p1").out), HasSubstr("It is shard 1 of 4. Join it"));

  shell("sed -i 1d p4/samples.jsonl");
  const Ended partial = connrig("merge p1 p2 p4 --out partial");
  EXPECT_EQ(partial.status, 0);
  EXPECT_THAT(unwrapped(partial.out),
              AllOf(HasSubstr("it has 31 of 40 repetitions"),
                    HasSubstr("add shard 3, and complete shard 4 with --resume")));
  EXPECT_EQ(column(connrig("run s.toml --resume --out partial --format csv").rows(), "repeats"),
            Strings(8, "5"));
  EXPECT_THAT(refusal("merge partial p3 --out x"), HasSubstr("both hold some repetitions"));
}

TEST_F(ShardsTest, WhatDoesNotBelongTogetherIsRefusedAndNothingIsWritten) {
  write("s.toml", "groups.probe.workload = 'commit'\nmeasure = { duration = '1ms', repeats = 2 }");
  for (const std::string words :
       {"--shard 1/2 --out a", "--shard 2/2 --out b", "--out whole", "--shard 3/3 --out third",
        "--shard 2/2 --out longer --set measure.duration=2ms",
        "--shard 2/2 --out seeded --set measure.seed=5"})
    ASSERT_EQ(connrig("run s.toml " + words).status, 0) << words;
  shell("cp -r b rebuilt; sed -i 's/\"connrig\":\"/&0/' rebuilt/samples.jsonl");
  const std::pair<const char*, const char*> table[] = {
      {"a a", "both hold shard 1"},
      {"a whole", "not run with --shard"},
      {"a third", "the same N"},
      {"a longer", "measure.duration was '1ms', and is now '2ms'"},
      {"a seeded", "measure.seed differs"},
      {"a rebuilt", "install the same package"},
      {"a none", "holds no run.json"}};
  for (const auto& [folders, message] : table)
    EXPECT_THAT(refusal("merge --out m " + std::string(folders)), HasSubstr(message));
  EXPECT_FALSE(std::filesystem::exists("m"));
  EXPECT_THAT(refusal("merge a b --out a"), HasSubstr("never overwritten"));
  EXPECT_THAT(refusal("run s.toml --resume --out a"), HasSubstr("give --shard 1/2"));
  EXPECT_THAT(refusal("run s.toml --resume --out a --shard 2/2"), HasSubstr("give --shard 1/2"));
  EXPECT_THAT(refusal("run s.toml --resume --out whole --shard 1/2"),
              HasSubstr("leave out --shard"));
  for (const std::string share : {"0/4", "5/4", "1", "1/2/3", "a/b", "1.5/2", "/", "1/99999"})
    EXPECT_THAT(refusal("run s.toml --shard " + share), HasSubstr("from 1/N to N/N"));
}

// The manual's commands, with this host as the only one.
TEST_F(ShardsTest, GnuParallelRunsThemAndSharingAHostIsReported) {
  write("s.toml", kEmulated);
  const auto with_jobs = [](const std::string& jobs, const std::string& more) {
    return shell(
        "set -e; rm -rf part? whole; export HOME=$PWD; parallel -S : -j" + jobs +
        " $CONNRIG run s.toml " + more +
        " --shard {}/4 --out part{} --resume ::: 1 2 3 4 >&2; $CONNRIG merge part? --out whole");
  };
  const Ended in_turn = with_jobs("1", "");
  EXPECT_EQ(in_turn.status, 0) << in_turn.err;
  EXPECT_EQ(saved_lines("whole"), 40);
  EXPECT_THAT(unwrapped(in_turn.out),
              AllOf(Not(HasSubstr("partial")), Not(HasSubstr("at the same time"))));
  EXPECT_THAT(unwrapped(with_jobs("4", "--set measure.duration=200ms").out),
              HasSubstr("Shards ran at the same time"));
}

TEST_F(ShardsTest, OneRunKeepsSeveralSimulatedPointsGoingWithTheSameResult) {
  write("s.toml", kSimulated);
  const Ended spread = connrig("run s.toml --format csv --out r");
  const std::vector<int> cpus = rig::allowed_cpus();
  const rig::Confinement one_cpu({cpus.front()});
  EXPECT_EQ(connrig("run s.toml --format csv").out, spread.out);
  if (cpus.size() == 1) return;
  std::vector<rig::Repetition> all = rig::load_run("r").repetitions;
  std::ranges::sort(all, {}, &rig::Repetition::started_ns);
  EXPECT_NE(std::ranges::adjacent_find(all,
                                       [](const auto& a, const auto& b) {
                                         return b.started_ns < a.started_ns + a.wall_ns;
                                       }),
            all.end());
}

}  // namespace
}  // namespace tests
