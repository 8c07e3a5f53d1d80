#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "rig/base/files.h"
#include "rig/base/units.h"
#include "rig/report/document.h"
#include "rig/report/sections.h"
#include "tests/support/connrig.h"
#include "tests/support/synthetic.h"

namespace rig {
namespace {

using testing::HasSubstr;
using testing::Not;
using tests::unwrapped;

constexpr char kReported[] = R"(
  groups.crowd = { workload = "idle", holds = "xid" }
  groups.probe.workload = "snapshot"
  sweep."groups.crowd.count" = [0, 1000, 2000]
  sweep."server.procarray" = ["pgxact", "csn"]
)";

Run linear_run(const std::string& more = "") {
  return tests::synthetic_run(kReported + more, [](const Point& point, int round, int) {
    const double slope = point.settings.text("server.procarray") == "csn" ? 0 : 2.3;
    return (92 + slope * point.settings.number("groups.crowd.count")) * (1 + 0.01 * (round - 2));
  });
}

std::string text_of(const Run& run, Terminal terminal = {}) {
  return to_text(run_report(Summary(run), Detail::kAll), terminal);
}

TEST(Units, HaveThreeDigitsAndNeverRoundToAllOrNothing) {
  EXPECT_EQ(format_time(999.7), "1.00 us");
  EXPECT_EQ(format_time(0.0512), "0.0512 ns");
  EXPECT_EQ(format_time(-2.5e6), "-2.50 ms");
  EXPECT_EQ(format_number(9.998), "10.0");
  EXPECT_EQ(format_percent(0.9999), ">99%");
  EXPECT_EQ(format_percent(0.0001), "<1%");
  EXPECT_EQ(format_rate(999'700), "1.00M");
  EXPECT_EQ(rate_in_words(251'949), "252,000");
  EXPECT_EQ(rate_in_words(5'012), "5,010");
}

TEST(Findings, AreSaidInWords) {
  const std::string text = unwrapped(text_of(linear_run()));
  EXPECT_THAT(
      text,
      HasSubstr("procarray pgxact: each open transaction adds 2.30 ns (2.24 to 2.36), from 92.0 ns "
                "at 0 to 4.69 us at 2000; the difference is 31% of a short real query of 15 us."));
  EXPECT_THAT(text, HasSubstr("procarray csn: flat, from 92.0 ns at 0 to 92.0 ns at 2000 open "
                              "transactions: it changes by at most"));
  EXPECT_THAT(
      text,
      testing::ContainsRegex(
          "2000 open transactions: procarray csn saves 4.60 us [^a]*against procarray pgxact, "
          "which is 31% of a short real query of 15 us: 92.0 ns each against 4.69 us."));
  EXPECT_THAT(text, HasSubstr("fastest 4.69us 92.0ns -98% (-98 to -98) faster"));
  EXPECT_THAT(text, testing::AllOf(Not(HasSubstr("as fast")), Not(HasSubstr("double"))));
  EXPECT_THAT(text, Not(HasSubstr("Warnings")));
  EXPECT_LT(text.find("Findings"), text.find("Measurements"));
}

TEST(Findings, GiveFactorsOnlyWithWork) {
  const std::string text = unwrapped(text_of(linear_run("groups.probe.work = '90ns'")));
  EXPECT_THAT(text, HasSubstr("the time doubles at about 40 open transactions."));
  EXPECT_THAT(text,
              HasSubstr("procarray csn is 51.0 times (51.0 to 51.0) as fast as procarray pgxact"));
  EXPECT_THAT(text, Not(HasSubstr("short real query")));
}

constexpr char kBusy[] = "groups.probe = { workload = 'commit', count = 4 }\nmeasure.repeats = 5\n";

Run busy_run(const std::string& more, double spread = 0) {
  return tests::synthetic_run(kBusy + more, [=](const Point& point, int round, int) {
    const bool is_first = point.coordinates.empty() || point.coordinates[0].text.ends_with("13");
    return is_first ? 3000 : 2000 * (1 + spread * (round - 2));
  });
}

TEST(Findings, OfBusyBackendsSpeakOfThroughputAndNameTheBasis) {
  EXPECT_THAT(
      unwrapped(text_of(busy_run("sweep.server.release = [13, 18]"))),
      testing::AllOf(HasSubstr("release 18 does 1.50 times (1.50 to 1.50) the commits of release "
                               "13: 2.00 million a second against 1.33 million. Its p99 is lower"),
                     HasSubstr("judged by throughput")));
}

TEST(Findings, SayInPercentWhatIsStillPossible) {
  EXPECT_THAT(unwrapped(text_of(busy_run("sweep.server.release = [13, 18]", 0.4))),
              testing::ContainsRegex("not shown to differ .* anything from [0-9]+% fewer to "
                                     "[0-9]+% more commits is still possible"));
  const rig::Run noisy = tests::synthetic_run(
      kReported + std::string("groups.probe.work = '50ns'"),
      [](const Point& point, int round, int) {
        return 100 + (round - 2) * point.settings.number("groups.crowd.count") / 200;
      });
  EXPECT_THAT(unwrapped(text_of(noisy)),
              testing::AllOf(HasSubstr("anything from 25% less to 25% more is still possible"),
                             Not(HasSubstr("flat"))));
}

TEST(AReport, SaysWhatItsFiguresRestOn) {
  const auto finding = [](const std::function<void(Repetition&)>& change,
                          const std::string& more = "") {
    rig::Run run = busy_run("sweep.server.release = [13, 18]\n" + more);
    for (Repetition& repetition : run.repetitions) {
      if (repetition.point == 1) change(repetition);
    }
    return unwrapped(text_of(run));
  };
  EXPECT_THAT(finding([](Repetition&) {}), Not(HasSubstr("Warnings")));
  EXPECT_THAT(finding([](Repetition& r) {
                r.measurements[0].counters = {{"snapshots", 10}, {"snapshots_reused", 10}};
              }),
              HasSubstr("against 1.33 million (while nobody commits)."));
  EXPECT_THAT(
      finding([](Repetition& r) {
        for (Slice& slice : r.measurements[0].slices) slice.reference_ns *= r.round == 0 ? 1 : 2;
      }),
      HasSubstr("For commit at server.release = 18: slow spells of the host raised the times."));
  EXPECT_THAT(finding([](Repetition& r) { r.measurements[0].ops = 5; }),
              HasSubstr("= 18: the figure rests on too few operations to quote: 5 operations"));
  const std::string beside = "groups.other.workload = 'read'";
  EXPECT_THAT(finding(
                  [](Repetition& r) {
                    r.measurements[0].planned_ops = 1;
                    r.measurements[0].window_ns = 9000;
                  },
                  beside),
              HasSubstr("= 18: the figure rests on too little to quote"));
  EXPECT_THAT(finding(
                  [](Repetition& r) {
                    r.measurements[0].figures["cpu_share"] = 1;
                    r.measurements[1].figures["cpu_share"] = 0.01;
                  },
                  beside),
              HasSubstr("= 18: the group probe was starved by other: its backends got "
                        "1% as much CPU."));
  EXPECT_THAT(finding(
                  [](Repetition& r) {
                    r.measurements[0].figures["cpu_share"] = 1;
                    r.measurements[1].figures["cpu_share"] = 0.04;
                  },
                  beside),
              Not(HasSubstr("starved")))
      << "together its four backends have 16% of a CPU";
  EXPECT_THAT(finding([](Repetition& r) {
                for (Slice& slice : r.measurements[0].slices) slice.reference_ns *= 2;
              }),
              Not(HasSubstr("slow_host")))
      << "backends on sibling threads slow each other's loop all the time";
}

TEST(Findings, GiveBothRatesWhereTheCountsDifferAndSayIfTheSqlDoes) {
  rig::Run run = tests::synthetic_run(
      R"(
    engine = "postgres"
    groups.probe.workload = "snapshot"
    cases = [{ name = "two", groups.probe.count = 2 }, { name = "eight", baseline = "two", groups.probe.count = 8 }])",
      [](const Point& point, int, int) { return point.backends() == 2 ? 2000 : 4000; });
  for (Repetition& repetition : run.repetitions) {
    repetition.server = {{"server_version", "13.1"}};
    if (repetition.point == 1) repetition.server[kSqlForm] = "another form";
  }
  EXPECT_THAT(
      unwrapped(text_of(run)),
      testing::AllOf(HasSubstr("per backend: 2.00 us each against 4.00 us. But they have 2 and 8 "
                               "backends, which do 1.00 million and 2.00 million a second"),
                     HasSubstr("different SQL, a plain loop and another form")));
}

TEST(TwoBuilds, GetATableForAMailUnderTheirLabelsOrWhatTellsThemApart) {
  const std::string builds =
      "engine = 'postgres'\nsweep.server.bindir = ['/src/old/bin13', '/src/new/bin']\n";
  const rig::Run labelled = busy_run(builds + "sweep.server.label = ['master', 'patched']");
  EXPECT_THAT(to_text(run_report(Summary(labelled), Detail::kMain)),
              HasSubstr(R"(From master to patched:
                    master  patched             change  verdict
commit  per second   1.33M    2.00M  +50% (+50 to +50)   faster
commit  p99         3.00us   2.00us  -33% (-33 to -33)   faster
)"));
  EXPECT_THAT(text_of(busy_run(
                  "engine = 'postgres'\nsweep.server.bindir = ['/src/old/bin', '/src/new/bin']")),
              HasSubstr("From old to new:"));
}

TEST(AReport, SaysWhatRanAndExplainsItsColumns) {
  rig::Run run = tests::synthetic_run(R"(
    description = "Up to 10,000 backends."
    engine = "postgres"
    groups.crowd = { workload = "idle", count = 77 }
    groups.probe = { workload = "sql", script = "-- note\nSELECT 1" })",
                                      [](const Point&, int, int) { return 100; });
  for (Repetition& repetition : run.repetitions)
    repetition.server = {{"server_version", "16.4"}, {"fsync", "off"}};
  const std::string text = to_text(run_report(Summary(run), Detail::kMain));
  EXPECT_THAT(text,
              testing::AllOf(HasSubstr("    -- note\n    SELECT 1\n"),
                             HasSubstr("groups.crowd.count = 77\n"), HasSubstr("Up to 10,000")));
  EXPECT_THAT(unwrapped(text),
              testing::AllOf(HasSubstr("crowd: 77 backends"),
                             HasSubstr("16.4, a new cluster each time: fsync = off"),
                             HasSubstr("- each: the group's")));
  run.header.command.insert(run.header.command.end(), {"--set", "groups.crowd.count=77"});
  EXPECT_THAT(text_of(run), Not(HasSubstr("Up to 10,000")));
}

TEST(Charts, OfLatencyReachAllOperationsAlsoIfARepetitionRanOn) {
  rig::Run run =
      tests::synthetic_run("groups.probe.workload = 'snapshot'",
                           [](const Point&, int round, int) { return round < 2 ? 50 : 500; });
  run.repetitions.back().usage["ran_on_ns"] = kSecond;
  std::vector<double> ends;
  for (const Block& block : run_report(Summary(run), Detail::kAll).blocks) {
    if (const Chart* chart = std::get_if<Chart>(&block))
      ends.push_back(chart->curves.at(0).dots.back().y.value);
  }
  EXPECT_THAT(ends, testing::ElementsAre(1, 0)) << "the share within a latency, and the tail";
}

TEST(AFlameGraph, OfUnknownFramesFitsAScreenAndSaysWhy) {
  rig::Run run = busy_run("engine = 'postgres'");
  Strings deep;
  for (int frame = 0; frame < 100; ++frame) deep.push_back("f" + std::to_string(frame));
  run.profiles.push_back(
      {.mode = "record",
       .stacks = {{join(Strings(120, "[unknown]"), ";"), 9}, {join(deep, ";"), 1}}});
  const std::string page = to_html(run_report(Summary(run), Detail::kAll));
  EXPECT_THAT(
      page,
      testing::AllOf(
          HasSubstr("90% of these stacks have [unknown] frames"), HasSubstr("f99"),
          HasSubstr(R"(viewBox="0 0 760 558" width="760" role="img" aria-label="flame graph")")));
}

TEST(Findings, GiveACurveNoSlopeButItsLastStep) {
  const rig::Run run = tests::synthetic_run(kReported, [](const Point& point, int, int) {
    return 10 + std::pow(point.settings.number("groups.crowd.count") / 100, 2);
  });
  EXPECT_THAT(unwrapped(text_of(run)),
              HasSubstr("the time goes from 10.0 ns at 0 to 410 ns at 2000 open transactions, but "
                        "not in a straight line; past 1000, each open transaction adds 0.300 ns."));
}

TEST(Warnings, EachComeWithARemedy) {
  rig::Run run = linear_run(
      "groups.probe.count = 5\ngroups.probe.cpus = 0\ngroups.probe.rate = 1e9\nmeasure.repeats = "
      "2");
  run.header.host.cpu_quota = 1.5;
  run.header.build.optimised = false;
  run.repetitions.pop_back();
  const std::string text = unwrapped(text_of(run));
  for (const char* phrase : {"5 active backends shared 4 cores", "CPU quota of 1.50 cores",
                             "debug build", "pinned to the same CPU", "Set measure.repeats to 6",
                             "tops out at", "partial: it has 11 of 12"}) {
    EXPECT_THAT(text, HasSubstr(phrase));
  }
}

TEST(Text, FitsEightyColumnsWhateverTheNames) {
  const std::string name(150, 'x');
  const rig::Run run =
      linear_run("name = '" + name + "'\nsweep.server.release = [13, 18]\n[[cases]]\nname = 'é" +
                 name + "'\n[[cases]]\nname = 'b'");
  for (const std::string& line : split(text_of(run, {.draws_charts = true}), '\n'))
    EXPECT_TRUE(width_of(line) <= 80 || line.starts_with("    name = "))
        << "only what is pasted may be longer: " << line;
}

TEST(Text, HasAChartAndColourOnlyWhereAsked) {
  EXPECT_THAT(text_of(linear_run()), Not(HasSubstr("+----")));
  EXPECT_THAT(text_of(linear_run(), {.draws_charts = true}),
              testing::AllOf(HasSubstr("+----"), Not(HasSubstr("\033"))));
  EXPECT_THAT(text_of(linear_run(), {true, true}), HasSubstr("\033[1m"));
}

TEST(UsersText, StaysText) {
  const rig::Run run = linear_run(R"(
    name = "<script>alert(1)</script>\u001b[2J"
    description = "![x](http://host/x.png) *a* `b`"
    [[cases]]
    name = "=1+1|\"a\",b\n"
    [[cases]]
    name = "@c'><i>")");
  const Summary summary(run);
  const Document document = run_report(summary, Detail::kAll);
  EXPECT_THAT(to_html(document), testing::AllOf(Not(HasSubstr("<script")), Not(HasSubstr("<i>")),
                                                HasSubstr("&lt;script&gt;")));
  Strings lines = split(to_markdown(document), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("    "); });  // code
  EXPECT_THAT(
      join(lines, "\n"),
      testing::AllOf(Not(HasSubstr("<script")),
                     HasSubstr(R"(!\[x\](http\://host/x.png) \*a\* \`b\`)"), HasSubstr("=1+1\\|")));
  EXPECT_THAT(to_text(document), Not(HasSubstr("\033")));
  const Strings cases =
      tests::column(tests::parse_csv(to_csv(run_workbook(summary).sheets[0].second)), "case");
  EXPECT_EQ(cases.front(), "'=1+1|\"a\",b");
  EXPECT_EQ(cases.back(), "'@c'><i>");
}

TEST(Words, AUnitOfSeveralWordsHasItsPluralInTheRightPlace) {
  EXPECT_EQ(count_of(2, "idle backend"), "2 idle backends");
  EXPECT_EQ(count_of(2, "unit of most"), "2 units of most");
  EXPECT_EQ(count_of(2, "lock per transaction"), "2 locks per transaction");
  EXPECT_EQ(count_of(2, "offered operation a second"), "2 offered operations a second");
}

TEST(Published, ARateStandsBesideOursAndIsContrastedAsATime) {
  replace_file(testing::TempDir() + "/rates.toml", R"(
    credit = "Somebody."
    contrasts = [{ title = "gain", kind = "gain", key = "server.procarray", from = "pgxact", to = "csn" }]
    figures = [
      { operation = "snapshot", where = { "server.procarray" = "pgxact" }, per_second = 1234, clients = 4 },
      { operation = "snapshot", where = { "server.procarray" = "csn" }, per_second = 3702, clients = 4 }])");
  const std::string text =
      unwrapped(text_of(linear_run("published = '" + testing::TempDir() + "/rates.toml'")));
  for (const char* part : {"operations a second", " 1234 ", " 3702 ", " 3.00x"})
    EXPECT_THAT(text, HasSubstr(part));
}

TEST(Published, FiguresAreContrastedAsOursAre) {
  replace_file(testing::TempDir() + "/theirs.toml", R"(
    credit = "Somebody."
    setup."server.shared_buffers" = "1GB"
    contrasts = [{ title = "saving", kind = "saved", key = "server.procarray", from = "pgxact", to = "csn", per = "groups.crowd.count" }]
    [[figures]]
    operation = "snapshot"
    where = { "server.procarray" = "pgxact", "groups.crowd.count" = "2k" }
    operations = 1000
    totals = ["10ms", "12ms"]
    [[figures]]
    operation = "snapshot"
    where = { "server.procarray" = "csn", "groups.crowd.count" = 2000 }
    mean = "1us")");
  const std::string text =
      unwrapped(text_of(linear_run("published = '" + testing::TempDir() + "/theirs.toml'")));
  EXPECT_THAT(text, HasSubstr("Published by Somebody."));
  EXPECT_THAT(text, HasSubstr("2000 4.60us (4.44-4.76) 2.30ns 10.0us 5.00ns"));
  EXPECT_THAT(text,
              HasSubstr("Somebody found that with 2000 open transactions, server.procarray = csn "
                        "makes snapshots 11.0 times as fast. Here, in the emulator, it saves 4.60 "
                        "us for snapshots, against 10.0 us on the published machine."));
  EXPECT_THAT(text, HasSubstr("server.shared_buffers is 128MB, not 1GB"));
}

TEST(Compare, WarnsOfAnotherHostAndDoesNotPassItsGateOnALostPoint) {
  const rig::Run first = linear_run();
  rig::Run second = linear_run();
  second.header.host.cpu = "Another CPU";
  second.repetitions.front().builds[kRigBuild] = "1234abcd";
  second.repetitions.back() = {5, 4, kFailed, "killed"};
  const Summary before(first);
  const Summary after(second);
  const std::string text = unwrapped(to_text(comparison_report({before, after, 1.1}, "a", "b")));
  EXPECT_THAT(text, HasSubstr("The hosts differ"));
  EXPECT_THAT(text, HasSubstr("Measure the baseline again"));
  EXPECT_THAT(text, HasSubstr("The gate cannot tell"));
}

}  // namespace
}  // namespace rig
