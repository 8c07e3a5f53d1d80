// connrig advise, as an operator runs it.

#include <nlohmann/json.hpp>

#include "tests/rig/engines/postgres_fixture.h"

namespace tests {
namespace {

using nlohmann::json;
using testing::AllOf;

class AdviseTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    write("postgresql.conf",
          "shared_buffers = 64MB\nmax_connections = 50\ninclude 'more.conf'\n"
          "primary_conninfo = 'password=secret'\n");
    write("more.conf", "max_connections 40\nfsync = off\n");
  }

  static Ended advise(const std::string& words) {
    return connrig("advise --conf postgresql.conf --bindir " + bindir() + " " + words);
  }
  static json plan(const std::string& words) {
    const Ended ended = advise("--dry-run --format json " + words);
    EXPECT_EQ(ended.status, 0) << ended.err;
    return json::parse(ended.out);
  }
};

constexpr char kBrief[] = "--set measure.repeats=1 --set measure.duration=50ms ";

TEST_F(AdviseTest, ADryRunSaysWhatWasReadAndWhere) {
  const json read = plan("--release 16.4 --idle 20 --open 3");
  EXPECT_EQ(read["settings"]["shared_buffers"], 64 << 20);
  EXPECT_EQ(read["settings"]["max_connections"], 40);
  EXPECT_EQ(read["settings"]["max_locks_per_transaction"], 64);
  EXPECT_EQ(read["origins"]["max_connections"], "more.conf:1");
  EXPECT_EQ(read["connections"]["idle"], 20);
  EXPECT_EQ(read["connections"]["open"], 3);
  EXPECT_EQ(plan("")["connections"]["idle"], 39) << "all but the client";
  EXPECT_EQ(plan("--idle 100")["settings"]["max_connections"], 101);
  EXPECT_THAT(unwrapped(advise("--dry-run --release 9.6").out),
              HasSubstr("No server of release 9.6 was found"));
  EXPECT_FALSE(std::filesystem::exists("results"));
}

TEST_F(AdviseTest, ABadQuestionIsRefusedWithTheRemedy) {
  write("empty.sql", "BEGIN; END;\n");
  for (const auto& [words, message] :
       std::map<std::string, std::string>{{"--dsn host=/nowhere", "name your server in one way"},
                                          {"--idle many", "--idle: "},
                                          {"--release 8.4", "--release: "},
                                          {"--standby", "add --drop N"},
                                          {"--protocol prepared", "add --script FILE"},
                                          {"--script missing.sql", "--script: "},
                                          {"--script empty.sql", "it runs no query"},
                                          {"--what-if shared_bufers=1GB", "shared_buffers"},
                                          {"--what-if 18", "write release=18"},
                                          {"--ram 64", "write a size such as 64GB"},
                                          {"--what-if huge_pages=maybe", "huge_pages: "},
                                          {"--what-if max_connections=5,idle=10", "too few slots"},
                                          {"--set server.release=13", "use --what-if"},
                                          {"--bindir /nowhere", "--bindir: "}}) {
    const Ended ended = advise(words);
    EXPECT_EQ(ended.status, 2) << words;
    EXPECT_THAT(ended.err, HasSubstr(message)) << words;
  }
  EXPECT_THAT(connrig("run postgresql.conf").err,
              HasSubstr("connrig advise --conf postgresql.conf"));
}

TEST_F(AdviseTest, ItAnswersSavesAndNamesChecksThatRun) {
  const std::string question = std::string(kBrief) +
                               "--idle 10 --drop 10 --partitioned --standby --indexes 1 --what-if "
                               "cores=2 --out saved --format csv";
  const Ended ended = advise(question);
  ASSERT_EQ(ended.status, 0) << ended.err;
  std::set<std::string> checks;
  for (const CsvRow& row : ended.rows()) {
    SCOPED_TRACE(row.at("answer"));
    EXPECT_THAT(row.at("text"), Not(HasSubstr("not measured")));
    EXPECT_FALSE(row.at("why").empty() || row.at("sources").empty());
    if (row.at("what_if").empty() || row.at("answer") == "idle_lost_on_many_cores")
      checks.insert(row.at("check"));
    if (row.at("value").empty() || row.at("high").empty()) continue;
    EXPECT_LE(row.number("low"), row.number("value"));
    EXPECT_LE(row.number("value"), row.number("high"));
  }
  EXPECT_THAT(column(ended.rows(), "answer"),
              testing::IsSupersetOf({"idle_for_5_percent", "open_for_20_percent", "idle_bytes",
                                     "slots_lost", "job_time", "parent_locked", "best_batch",
                                     "replay_time", "lag", "replay_syncs", "replay_waits",
                                     "total_bytes", "idle_lost_on_many_cores"}));
  EXPECT_EQ(checks.size(), 6);
  for (const std::string& check : checks) {
    const Ended checked = shell("connrig() { $CONNRIG \"$@\"; }; " + check + " " + kBrief);
    EXPECT_EQ(checked.status, 0) << check << "\n" << checked.err;
  }

  const int lines = saved_lines("saved");
  EXPECT_EQ(advise(question + " --resume").out, ended.out);
  EXPECT_EQ(saved_lines("saved"), lines);
  EXPECT_THAT(unwrapped(connrig("report saved").out),
              AllOf(HasSubstr("10 idle connections cost"), HasSubstr("With cores=2")));
  EXPECT_THAT(connrig("report saved --format markdown").out, HasSubstr("## The drop job"));
  EXPECT_THAT(rig::read_if_there("saved/report.html"), HasSubstr("The drop job takes"));
  EXPECT_EQ(shell("grep -r secret saved").status, 1);
}

TEST_F(AdviseTest, ADataFolderWithASignalFileIsAStandby) {
  EXPECT_EQ(plan("")["settings"]["role"], "primary");
  write("standby.signal", "");
  EXPECT_EQ(plan("--open 5 --idle 39")["settings"]["max_connections"], 40)
      << "the open ones are its primary's";
  EXPECT_EQ(plan("")["settings"]["role"], "standby");
  EXPECT_THAT(advise("--script tpcb-like").err,
              HasSubstr("it writes, and the server is a standby"));
}

TEST_F(AdviseTest, ItCountsTheLocksThatAScriptHolds) {
  write("setup.sql",
        "CREATE TABLE calls (day int) PARTITION BY LIST (day);\n"
        "SELECT format('CREATE TABLE calls%s PARTITION OF calls FOR VALUES IN (%s)', i, i) FROM "
        "generate_series(1, 70) i \\gexec\n");
  write("mine.sql", "BEGIN;\nSELECT * FROM calls;\nSELECT pg_sleep(0.005);\nEND;\n");
  const Ended ended =
      advise(std::string(kBrief) + "--release 16 --script mine.sql --setup setup.sql");
  EXPECT_THAT(unwrapped(ended.out),
              HasSubstr("your script holds 71 relation locks, and the fast path only 16"));
}

TEST_F(AdviseTest, TheUsersScriptIsWhatTheServerRuns) {
  write("setup.sql", "CREATE TABLE mine AS SELECT 1 AS n;\n");
  write("mine.sql", "BEGIN;\nSELECT n FROM mine;\nUPDATE mine SET n = 2;\nEND;\n");
  const Ended ended = advise(std::string(kBrief) + "--script mine.sql --setup setup.sql");
  EXPECT_EQ(ended.status, 0) << ended.err;
  EXPECT_THAT(unwrapped(ended.out), HasSubstr("With no other connection, your script took"));
  const Ended failed = advise(std::string(kBrief) + "--script mine.sql");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(unwrapped(failed.out + failed.err),
              AllOf(HasSubstr("\"mine\" does not exist"), HasSubstr("was not measured")));
}

}  // namespace
}  // namespace tests
