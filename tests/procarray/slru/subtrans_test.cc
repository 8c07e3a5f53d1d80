#include "procarray/releases.h"
#include "tests/support/design_test.h"

namespace tests {
namespace {

using namespace procarray;

constexpr TransactionId kPage = 2048;

// One transaction has overflowed, and then so many pages of xids have committed.
struct Overflowed {
  Overflowed(Config config, int pages)
      : cluster((config.max_subxids = 65, config.first_xid = kPage, config)) {
    for (int i = 0; i < 65; ++i) subxid = holder.assign_subxid();
    while (reader.commit_one() < kPage * (pages + 1) - 1) {
    }
    reader.take_snapshot();
  }

  // The misses of one test on each of those pages, which count from 0.
  std::uint64_t misses_on(std::initializer_list<int> pages) {
    const std::uint64_t before = reader.counters().slru_misses;
    for (const int page : pages) EXPECT_TRUE(reader.sees(kPage * (page + 2) - 1));
    return reader.counters().slru_misses - before;
  }
  std::uint64_t misses_in_a_lap(int pages) {
    std::uint64_t sum = 0;
    for (int page = 0; page < pages; ++page) sum += misses_on({page});
    return sum;
  }

  const Cluster cluster;
  Attached holder{cluster};
  Attached reader{cluster};
  TransactionId subxid = kInvalidXid;
};

TEST(Subtrans, ThirtyTwoPagesFitAndOneMoreMakesALapMissEveryTime) {
  EXPECT_EQ(Overflowed(release_preset("16"), 32).misses_in_a_lap(32), 0);
  Overflowed server(release_preset("16"), 33);
  server.misses_in_a_lap(33);
  EXPECT_EQ(server.misses_in_a_lap(33), 32) << "the newest page is never evicted";
}

TEST(Subtrans, AParentComesBackFromTheFile) {
  Overflowed server(release_preset("13"), 40);
  EXPECT_EQ(server.reader.counters().slru_writes, 8);
  EXPECT_FALSE(server.reader.sees(server.subxid));
  EXPECT_EQ(server.reader.counters().slru_misses, 1);
  EXPECT_EQ(server.reader.counters().subtrans_lookups, 2);
}

TEST(Subtrans, TheLeastRecentlyUsedPageGoes) {
  Overflowed server(release_preset("16"), 34);
  EXPECT_EQ(server.misses_on({2, 3}), 0);
  EXPECT_EQ(server.misses_on({0}), 1);
  EXPECT_EQ(server.misses_on({2, 3, 0}), 0);
  EXPECT_EQ(server.misses_on({4}), 1);
}

TEST(Subtrans, FromSeventeenAPageCompetesOnlyWithinItsBank) {
  for (const auto& [release, misses] : {std::pair{"16", 0}, {"17", 17}}) {
    Overflowed server(release_preset(release), 41);
    for (int lap = 0; lap < 2; ++lap) {
      std::uint64_t sum = 0;
      for (int page = 0; page < 34; page += 2) sum += server.misses_on({page});
      EXPECT_TRUE(lap == 0 || sum == std::uint64_t(misses)) << release << " missed " << sum;
    }
  }
}

TEST(Subtrans, FromSeventeenThePoolSizesIt) {
  Config config = release_preset("18");
  config.nbuffers = 512 * 64;
  EXPECT_EQ(Overflowed(config, 64).misses_in_a_lap(64), 0);
  config.subtransaction_buffers = 48;
  EXPECT_GT(Overflowed(config, 64).misses_in_a_lap(64), 0);
}

}  // namespace
}  // namespace tests
