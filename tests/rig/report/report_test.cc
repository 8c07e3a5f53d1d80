#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "rig/base/files.h"
#include "rig/base/units.h"
#include "rig/report/formats.h"
#include "rig/report/other_reports.h"
#include "rig/report/run_workbook.h"
#include "rig/report/sections.h"
#include "tests/support/connrig.h"
#include "tests/support/synthetic.h"

namespace rig {
namespace {

using testing::HasSubstr;
using testing::Not;
using tests::unwrapped;

constexpr char kScenario[] = R"(
  groups.crowd = { workload = "idle", holds = "xid" }
  groups.probe.workload = "snapshot"
  sweep."groups.crowd.count" = [0, 1000, 2000]
  sweep."server.procarray" = ["pgxact", "csn"]
)";

Run linear_run(const std::string& more = "") {
  return tests::synthetic_run(kScenario + more, [](const Point& point, int round, int) {
    const double slope = point.settings.text("server.procarray") == "csn" ? 0 : 2.3;
    return (92 + slope * point.settings.number("groups.crowd.count")) * (1 + 0.01 * (round - 2));
  });
}

std::string text_of(const Run& run, Terminal terminal = {}) {
  return to_text(run_report(Summary(run), false), terminal);
}

TEST(Units, HaveThreeDigitsAndNeverRoundToAllOrNothing) {
  EXPECT_EQ(format_time(999.7), "1.00 us");
  EXPECT_EQ(format_time(0.0512), "0.0512 ns");
  EXPECT_EQ(format_time(-2.5e6), "-2.50 ms");
  EXPECT_EQ(format_number(9.998), "10.0");
  EXPECT_EQ(format_percent(0.9999), ">99%");
  EXPECT_EQ(format_percent(0.0001), "<1%");
}

TEST(Findings, AreSaidInWords) {
  const std::string text = unwrapped(text_of(linear_run()));
  EXPECT_THAT(text, HasSubstr("procarray pgxact: +2.30 ns per open transaction (2.25 to 2.35); "
                              "doubles at about 40 backends."));
  EXPECT_THAT(text, HasSubstr("procarray csn: flat: 92.0 ns at 0, 92.0 ns at 2000"));
  EXPECT_THAT(text, HasSubstr("0 csn 1.00x (1.00-1.00) inconclusive"));
  EXPECT_THAT(text, HasSubstr("2000 csn 0.0196x (0.0196-0.0196) faster"));
  EXPECT_THAT(text, Not(HasSubstr("Warnings")));
}

TEST(Findings, GiveACurveNoSlopeButItsLastStep) {
  const rig::Run run = tests::synthetic_run(kScenario, [](const Point& point, int, int) {
    return 10 + std::pow(point.settings.number("groups.crowd.count") / 100, 2);
  });
  EXPECT_THAT(unwrapped(text_of(run)),
              HasSubstr("not linear in open transactions: 10.0 ns at 0, 410 ns at 2000; from 1000 "
                        "on, 0.300 ns per open transaction."));
}

TEST(Warnings, EachComeWithARemedy) {
  rig::Run run = linear_run(
      "groups.probe.count = 5\ngroups.probe.cpus = 0\ngroups.probe.rate = 1e9\nmeasure.repeats = "
      "2");
  run.header.host.cpu_quota = 1.5;
  run.header.build.optimised = false;
  run.repetitions.pop_back();
  const std::string text = unwrapped(text_of(run));
  for (const char* phrase :
       {"more active backends (5) than the host has cores (4)", "CPU quota of 1.50 cores",
        "debug build", "pinned to the same CPU", "Set measure.repeats to 5",
        "below the offered one", "partial: it has 11 of 12"}) {
    EXPECT_THAT(text, HasSubstr(phrase));
  }
  const rig::Run contended = tests::synthetic_run(
      kScenario, [](const Point&, int, int slice) { return slice == 0 ? 10 : 100; });
  EXPECT_THAT(unwrapped(text_of(contended)), HasSubstr("Quote the mean as well"));
}

TEST(Text, FitsEightyColumnsWhateverTheNames) {
  const std::string name(150, 'x');
  const rig::Run run =
      linear_run("name = '" + name + "'\nsweep.server.release = [13, 18]\n[[cases]]\nname = 'é" +
                 name + "'\n[[cases]]\nname = 'b'");
  for (const std::string& line : split(text_of(run, {.draws_charts = true}), '\n'))
    EXPECT_LE(width_of(line), 80) << line;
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
  const Document document = run_report(summary, true);
  EXPECT_THAT(to_html(document), testing::AllOf(Not(HasSubstr("<script")), Not(HasSubstr("<i>")),
                                                HasSubstr("&lt;script&gt;")));
  EXPECT_THAT(
      to_markdown(document),
      testing::AllOf(Not(HasSubstr("<script")),
                     HasSubstr(R"(!\[x\](http\://host/x.png) \*a\* \`b\`)"), HasSubstr("=1+1\\|")));
  EXPECT_THAT(to_text(document), Not(HasSubstr("\033")));
  const Strings cases =
      tests::column(tests::parse_csv(to_csv(run_workbook(summary).sheets[0].second)), "case");
  EXPECT_EQ(cases.front(), "'=1+1|\"a\",b");
  EXPECT_EQ(cases.back(), "'@c'><i>");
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
  EXPECT_THAT(text, HasSubstr("2000 4.60us (4.51-4.69) 2.30ns 10.0us 5.00ns"));
  EXPECT_THAT(text, HasSubstr("no parser, WAL or files"));
  EXPECT_THAT(text, HasSubstr("server.shared_buffers is 128MB, not 1GB"));
}

TEST(Compare, WarnsOfAnotherHostAndFailsItsGateOnALostPoint) {
  const rig::Run first = linear_run();
  rig::Run second = linear_run();
  second.header.host.cpu = "Another CPU";
  second.repetitions.back() = {5, 4, kFailed, "killed"};
  const Summary before(first);
  const Summary after(second);
  const std::string text = unwrapped(to_text(comparison_report({before, after, 1.1}, "a", "b")));
  EXPECT_THAT(text, HasSubstr("The hosts differ"));
  EXPECT_THAT(text, HasSubstr("The gate fails: 1 row"));
}

}  // namespace
}  // namespace rig
