// format1/ is a run that version 1 of the format saved. It must open, whole, for good: never
// regenerate it. Later columns may follow those in expected.csv. format1/busy/ is another, with
// several active backends, whose figures that version got wrong.

#include "rig/base/errors.h"
#include "rig/report/document.h"
#include "rig/report/sections.h"
#include "rig/store/codec.h"
#include "rig/store/store.h"
#include "rig/studies/advise/advice_report.h"
#include "tests/support/connrig.h"

namespace rig {
namespace {

constexpr char kFixture[] = "tests/rig/store/format1/";

std::string fixture(const std::string& name) { return read_file(kFixture + name, 1 << 20); }

TEST(Format1, GivesTheSameFigures) {
  const rig::Run run = load_run(kFixture);
  std::vector<tests::CsvRow> expected = tests::parse_csv(fixture("expected.csv"));
  for (tests::CsvRow& row : expected) {
    // Percentiles of batch means were given as operations'. They have columns of their own now.
    if (row.at("ops_per_sample").empty() || row.at("ops_per_sample") == "1") continue;
    for (const std::string name : {"p50_ns", "p90_ns", "p99_ns", "max_ns"})
      row["batch_" + name] = std::exchange(row[name], "");
  }
  const std::vector<tests::CsvRow> actual =
      tests::parse_csv(to_csv(run_workbook(Summary(run)).sheets[0].second));
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i)
    EXPECT_THAT(actual[i], testing::IsSupersetOf(expected[i]));
  EXPECT_EQ(run.header.scenario.published.contrasts.size(), 2);
  EXPECT_FALSE(run.profiles.empty());
}

TEST(Format1, GetsTheCorrectedFiguresForBusyBackends) {
  const rig::Run run = load_run(kFixture + std::string("busy"));
  const Summary summary(run);
  ASSERT_EQ(summary.rows.size(), 4);
  const auto saved = [&](const Row& row) -> const Measurement& {
    const auto& all = summary.outcomes[row.point].repetitions.at(0)->measurements;
    return *std::ranges::find(all, row.group.name, &Measurement::group);
  };
  const Row& many = summary.rows[0];
  EXPECT_DOUBLE_EQ(many.cost.value, 64.0 * saved(many).window_ns / saved(many).ops);
  EXPECT_GE(many.mean_ns, many.cost.value * (1 - 1e-9));
  EXPECT_TRUE(many.percentiles.empty());

  const Row& beside_them = summary.rows[1];
  ASSERT_LT(saved(beside_them).window_ns, 10 * kMillisecond) << "it left out waiting for a CPU";
  EXPECT_DOUBLE_EQ(beside_them.rate.value, saved(beside_them).ops / 0.010);

  EXPECT_NEAR(summary.rows[2].rate.value, 2.0 / 3600, 1e-8) << "think_time = 1h";
  const Row& paced = summary.rows[3];
  EXPECT_DOUBLE_EQ(paced.cost.value, saved(paced).latency_ns / saved(paced).ops);
}

// 52877d3/ has that release's runs, on every engine and by both studies. Never regenerate them.
constexpr char kLaterRuns[] = "tests/rig/store/52877d3/";

std::vector<tests::CsvRow> saved_csv(const std::string& name) {
  return tests::parse_csv(read_file(kLaterRuns + name, 1 << 20));
}

TEST(Format1, GivesTheSameFiguresForEachEngineAndStudy) {
  for (const std::string name : {"engines", "advise", "validate"}) {
    const rig::Run run = load_run(kLaterRuns + name);
    const std::vector<tests::CsvRow> actual =
        tests::parse_csv(to_csv(run_workbook(Summary(run)).sheets[0].second));
    std::vector<tests::CsvRow> expected = saved_csv(name + "/expected.csv");
    ASSERT_EQ(actual.size(), expected.size()) << name;
    for (std::size_t i = 0; i < actual.size(); ++i) {
      // Percentiles of very short operations were mostly the clock's.
      if (actual[i].at("p50_ns").empty())
        std::erase_if(expected[i], [](const auto& cell) {
          return cell.first == "max_ns" || cell.first.starts_with("p5") ||
                 cell.first.starts_with("p9");
        });
      EXPECT_THAT(actual[i], testing::IsSupersetOf(expected[i])) << name;
    }
  }
}

TEST(Format1, GivesTheSameAdviceButForPageTables) {
  const rig::Run run = load_run(kLaterRuns + std::string("advise"));
  const std::vector<tests::CsvRow> actual =
      tests::parse_csv(to_csv(advice_workbook(Summary(run)).sheets.back().second));
  for (const tests::CsvRow& row : saved_csv("advise/answers.csv")) {
    if (row.at("answer") == "bytes_per_connection" || row.at("answer") == "idle_bytes") continue;
    EXPECT_THAT(actual, testing::Contains(testing::IsSupersetOf(row)));
  }
}

TEST(Format1, LosesNothingWhenReadAndWrittenAgain) {
  EXPECT_EQ(encode(decode_header(fixture(kHeaderFile))), trim(fixture(kHeaderFile)));
  for (const std::string& line : split(trim(fixture(kSamplesFile)), '\n')) {
    EXPECT_EQ(std::visit([](const auto& record) { return encode(record); }, decode_record(line)),
              line);
  }
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::vector<tests::CsvRow> csv_of(const Run& run) {
  return tests::parse_csv(to_csv(run_workbook(Summary(run)).sheets[0].second));
}

TEST(ASavedRun, NeedsNoWorkloadOfTheNameThatItRan) {
  const rig::Run run = load_run(kFixture);
  const std::string workload =
      R"(workload":{"text":")" + run.header.scenario.points[0].groups.back().workload.name;
  for (const std::string& header : {fixture(kHeaderFile), encode(run.header)}) {
    const rig::Run renamed =
        parse_run(replaced(header, workload, workload + "_of_old"), fixture(kSamplesFile), "r");
    EXPECT_THAT(to_text(run_report(Summary(renamed), Detail::kAll)), testing::HasSubstr("_of_old"));
    EXPECT_THAT(tests::column(csv_of(renamed), "mean_ns"),
                testing::IsSubsetOf(tests::column(csv_of(run), "mean_ns")));
    EXPECT_EQ(Summary(renamed).repetitions_done, Summary(run).repetitions_done);
  }
}

TEST(ASavedRun, GetsColumnsForCountersAndPhasesThatThisBuildLacks) {
  rig::Run run = load_run(kFixture);
  for (Repetition& repetition : run.repetitions) {
    for (Measurement& measurement : repetition.measurements) {
      measurement.counters["novel"] = 2 * measurement.ops;
      measurement.split = {{"odd", 1}};
    }
  }
  const std::vector<tests::CsvRow> rows = csv_of(run);
  const auto row =
      std::ranges::find(rows, "ok", [](const auto& each) { return each.at("status"); });
  EXPECT_EQ(row->at("novel_per_op"), "2");
  EXPECT_GT(row->number("odd_ns"), 0);
}

TEST(Reader, RefusesANewerFormatAndADuplicatedRepetition) {
  const auto refuses = [](const char* why) {
    return testing::ThrowsMessage<Refusal>(testing::HasSubstr(why));
  };
  EXPECT_THAT([] { parse_run(R"({"format": 2})", "", "r"); }, refuses("needs a newer connrig"));
  EXPECT_THAT(
      [] { parse_run(fixture(kHeaderFile), fixture(kSamplesFile) + fixture(kSamplesFile), "r"); },
      refuses("repeats an earlier line"));
}

}  // namespace
}  // namespace rig
