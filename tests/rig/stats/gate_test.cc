// Gates, and runs that repeat until they can tell.
#include "rig/stats/gate.h"

#include <gmock/gmock.h>

#include <random>

#include "rig/stats/comparison.h"
#include "rig/stats/summary.h"
#include "tests/support/synthetic.h"

namespace rig {
namespace {

using tests::synthetic_run;

const std::string kGatedProbe = "groups.probe.workload = 'snapshot'\n";
const std::string kTwo = kGatedProbe + "sweep.server.release = [13, 18]\n";

Run run_of(const std::vector<double>& times) {
  return synthetic_run(kGatedProbe + "measure.repeats = " + std::to_string(times.size()),
                       [&](const Point&, int round, int) { return times[round]; });
}

Judgement outcome_of(const std::optional<Gate>& gate) {
  return gate ? gate->outcome() : throw std::logic_error("no gate");
}

Judgement between(const Run& first, const Run& second, double limit = 1.1) {
  const Summary before(first);
  const Summary after(second);
  return outcome_of(Comparison(before, after, limit).gate);
}

Judgement within(const Run& run) { return outcome_of(gate_of(Summary(run), 1.1)); }

bool is_second(const Point& point) { return point.server.release == "18"; }

TEST(AGate, SeesALossPastOneSlowRepetition) {
  const rig::Run baseline = run_of({107, 109, 109, 113, 162});
  const rig::Run slower = run_of({147, 147, 149, 149, 152});
  EXPECT_EQ(between(baseline, slower), Judgement::kMissed);
  EXPECT_EQ(between(baseline, slower, 1.6), Judgement::kMet);
  EXPECT_EQ(between(slower, baseline), Judgement::kMet);
}

TEST(AGate, NeitherPassesNorFailsWhatItHasNotShown) {
  EXPECT_EQ(between(run_of({100}), run_of({100})), Judgement::kCannotTell);
  const rig::Run noisy = run_of({70, 85, 100, 120, 140});
  EXPECT_EQ(between(noisy, noisy), Judgement::kCannotTell);

  const rig::Run steady = run_of({100, 101, 102});
  EXPECT_EQ(between(steady, steady), Judgement::kMet);
  rig::Run elsewhere = steady;
  elsewhere.header.host.cpu = "Another CPU";
  EXPECT_EQ(between(steady, elsewhere), Judgement::kCannotTell);
}

TEST(AGate, AllowsForAHostThatHasSlowedDown) {
  rig::Run later = run_of({115, 115, 116, 116, 116});
  const rig::Run earlier = run_of({100, 100, 101, 101, 101});
  EXPECT_EQ(between(earlier, later), Judgement::kMissed);
  for (Repetition& repetition : later.repetitions) {
    for (Slice& slice : repetition.measurements[0].slices) slice.reference_ns = 1090;
  }
  EXPECT_EQ(between(earlier, later), Judgement::kCannotTell);
}

TEST(AGate, DoesNotJudgeTheWorkThatEachRunMeasured) {
  const auto with_work = [](double work, double rest) {
    rig::Run run = run_of(std::vector(5, work + rest));
    for (Repetition& repetition : run.repetitions) {
      repetition.measurements[0].figures["work_ns"] = work;
      repetition.measurements[0].work_source = "measured on PostgreSQL 18.0";
    }
    return run;
  };
  EXPECT_EQ(between(with_work(100, 100), with_work(150, 100)), Judgement::kMet);
  EXPECT_EQ(between(with_work(150, 100), with_work(100, 150)), Judgement::kMissed);
}

TEST(AGate, JudgesExactCountsAndNoOthers) {
  const auto with_counts = [](const std::string& name, double step_per_round) {
    rig::Run run = synthetic_run(kTwo, [](const Point&, int, int) { return 100; });
    for (Repetition& each : run.repetitions)
      each.measurements[0].counters[name] =
          (each.point == 0 ? 1000 : 1250) + step_per_round * each.round;
    return run;
  };
  EXPECT_EQ(within(with_counts("buffers_scanned", 0)), Judgement::kMissed);
  EXPECT_EQ(within(with_counts("lock_waits", 50)), Judgement::kMet);
  EXPECT_EQ(within(with_counts("snapshots_reused", 0)), Judgement::kMet);
}

TEST(AGate, JudgesASlopeThatNoRowShows) {
  const auto with_slope = [](double slope) {
    return synthetic_run(
        kTwo + "groups.crowd.workload = 'idle'\nsweep.groups.crowd.count = [0, 500]",
        [=](const Point& point, int, int) {
          return 1000 +
                 (is_second(point) ? slope : 1) * point.settings.number("groups.crowd.count");
        });
  };
  EXPECT_EQ(within(with_slope(1.2)), Judgement::kMissed) << "no row is over 7% slower";
  EXPECT_EQ(within(with_slope(1.05)), Judgement::kMet);
}

TEST(AVerdict, DoesNotChangeWithOtherCases) {
  const auto first_ratio = [](const std::string& cases) {
    const rig::Run run = synthetic_run(
        kTwo + "cases = [" + cases + "]",
        [](const Point& point, int round, int) { return is_second(point) ? 110 + round : 100; });
    return Summary(run).ratios.at(0).ratio;
  };
  EXPECT_EQ(first_ratio("{ name = 'a' }").low,
            first_ratio("{ name = 'a' }, { name = 'b' }, { name = 'c' }").low);
}

// Right at the limit, either verdict is an error.
TEST(LookingAgainAndAgain, KeepsTheErrorRate) {
  constexpr int kTrials = 1000;
  constexpr int kFirstLook = 6;
  std::mt19937 random(24);
  std::lognormal_distribution noise(0.0, 0.1);
  int errors = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    ByRound before;
    ByRound after;
    bool has_erred = false;
    for (int rounds = kFirstLook; rounds < 200 && !has_erred;
         rounds = rounds_at_next_look(rounds)) {
      for (int round = before.size(); round < rounds; ++round) {
        before[round] = noise(random);
        after[round] = 1.1 * noise(random);
      }
      has_erred =
          paired_ratio(before, after, kRisk * share_of_risk(kFirstLook, rounds)).excludes(1.1);
    }
    errors += has_erred;
  }
  EXPECT_LE(errors, kTrials * kRisk);
}

TEST(AResolution, SaysHowManyRoundsItWouldTake) {
  rig::Run run = synthetic_run(kTwo, [](const Point& point, int round, int) {
    return is_second(point) ? 90 + 5 * round : 100;
  });
  for (Repetition& repetition : run.repetitions) repetition.wall_ns = kSecond;
  const Summary summary(run);
  EXPECT_TRUE(Resolution(summary, 30).is_reached());
  const Resolution fine(summary, 5);
  ASSERT_FALSE(fine.is_reached());
  EXPECT_GT(fine.told, 0.05);
  EXPECT_GT(Resolution(summary, 2).rounds, fine.rounds);
  EXPECT_EQ(fine.nanoseconds, fine.rounds * 2.0 * kSecond);
}

TEST(ABudget, EndsARunWholeBeforeTheRoundThatWouldPassIt) {
  rig::Run run = synthetic_run(kGatedProbe + "measure = { repeats = 9, budget = '3.5s' }",
                               [](const Point&, int, int) { return 100; });
  for (Repetition& repetition : run.repetitions) repetition.wall_ns = kSecond;
  run.repetitions.resize(3);
  EXPECT_FALSE(Summary(run).is_partial());
  run.repetitions.resize(2);
  EXPECT_TRUE(Summary(run).is_partial());
}

TEST(Placements, AllCountOnceAndTheIntervalHoldsThem) {
  rig::Run run =
      synthetic_run(kGatedProbe + "measure.repeats = 36",
                    [](const Point&, int round, int) { return round % 8 == 1 ? 180 : 100; });
  const auto cost_with = [&](double scanned) {
    for (Repetition& repetition : run.repetitions) {
      repetition.usage["placements"] = 8;
      repetition.measurements[0].counters["procs_scanned"] =
          scanned * repetition.measurements[0].ops;
    }
    const Estimate cost = Summary(run).rows.at(0).cost;
    return std::vector{cost.value, cost.low, cost.high};
  };
  using testing::DoubleNear;
  EXPECT_THAT(cost_with(200), testing::Pointwise(DoubleNear(1e-9), {110.0, 100.0, 180.0}));
  EXPECT_THAT(cost_with(1), testing::Pointwise(DoubleNear(1e-9), {100.0, 100.0, 100.0}));
}

}  // namespace
}  // namespace rig
