// format1/ is a run that version 1 of the format saved. It must open, whole, for good: never
// regenerate it. Later columns may follow those in expected.csv.

#include "rig/base/errors.h"
#include "rig/report/run_workbook.h"
#include "rig/results/codec.h"
#include "rig/results/reader.h"
#include "rig/results/store.h"
#include "tests/support/connrig.h"

namespace rig {
namespace {

constexpr char kFixture[] = "tests/rig/results/format1/";

std::string fixture(const std::string& name) { return read_file(kFixture + name, 1 << 20); }

TEST(Format1, GivesTheSameFigures) {
  const rig::Run run = load_run(kFixture);
  const std::vector<tests::CsvRow> expected = tests::parse_csv(fixture("expected.csv"));
  const std::vector<tests::CsvRow> actual =
      tests::parse_csv(to_csv(run_workbook(Summary(run)).sheets[0].second));
  ASSERT_EQ(actual.size(), expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i)
    EXPECT_THAT(actual[i], testing::IsSupersetOf(expected[i]));
  EXPECT_EQ(run.header.scenario.published.contrasts.size(), 2);
  EXPECT_FALSE(run.profiles.empty());
}

TEST(Format1, LosesNothingWhenReadAndWrittenAgain) {
  EXPECT_EQ(encode(decode_header(fixture(kHeaderFile))), trim(fixture(kHeaderFile)));
  for (const std::string& line : split(trim(fixture(kSamplesFile)), '\n')) {
    EXPECT_EQ(std::visit([](const auto& record) { return encode(record); }, decode_record(line)),
              line);
  }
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
