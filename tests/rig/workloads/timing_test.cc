#include <gtest/gtest.h>

#include "rig/results/recorder.h"
#include "rig/results/rows.h"
#include "rig/workloads/pacer.h"

namespace rig {
namespace {

Measurement measured(Recorder& recorder) {
  Measurement measurement;
  recorder.finish();
  recorder.add_to(measurement);
  return measurement;
}

Group group_with(const std::string& key, double value, double count) {
  Group group;
  group["count"].number = count;
  group[key].number = value;
  return group;
}

TEST(Recorder, EverySliceHoldsAWholePeriod) {
  Recorder recorder(100);
  for (int i = 0; i < 350; ++i) recorder.add({1, 0, 0, 50 * kMicrosecond});
  const Measurement measurement = measured(recorder);
  ASSERT_EQ(measurement.slices.size(), 3);
  EXPECT_EQ(measurement.slices[0].ops, 100);
  EXPECT_EQ(measurement.slices[2].ops, 150);
}

TEST(Recorder, ALongRunMergesSlicesAndLosesNothing) {
  Recorder recorder;
  for (int i = 0; i < 10'001; ++i) recorder.add({3, 0, 0, Recorder::kShortestSlice});
  const Measurement measurement = measured(recorder);
  std::uint64_t ops = 0;
  for (const Slice& slice : measurement.slices) ops += slice.ops;
  EXPECT_LE(measurement.slices.size(), Recorder::kMostSlices);
  EXPECT_EQ(ops, 30'003);
  EXPECT_EQ(measurement.samples, 10'001);
}

TEST(Recorder, ASliceIsOnlyAsQuietAsTheSlowerOfItsEnds) {
  Recorder recorder;
  recorder.add({1, 0, 0, Recorder::kShortestSlice});
  EXPECT_EQ(recorder.quietest(), kForever);
  recorder.add({1, 0, 0, Recorder::kShortestSlice});
  const std::vector<Slice> slices = measured(recorder).slices;
  EXPECT_EQ(recorder.quietest(), std::max(slices.at(0).reference_ns, slices.at(1).reference_ns));
}

TEST(Recorder, LatencyCountsFromTheScheduledStartAndCostDoesNot) {
  Recorder recorder;
  for (Nanos late = 0; late < 1000; ++late) recorder.add({1, 0, late * 1000, late * 1000 + 1000});
  const Measurement measurement = measured(recorder);
  EXPECT_EQ(measurement.slices[0].ns, 1000 * 1000);
  EXPECT_EQ(measurement.max_ns, 1'000'000);
  EXPECT_NEAR(percentile(measurement.histogram, 0.5), 500'000, 5000);
  EXPECT_NEAR(percentile(measurement.histogram, 0.99), 990'000, 9900);
}

TEST(Recorder, EachOperationOfALateTransactionHasWaitedInFull) {
  Recorder recorder(1, Recorder::Loop::kOpen);
  recorder.add({100, 0, 5000, 6000});
  const Measurement measurement = measured(recorder);
  EXPECT_EQ(measurement.max_ns, 5010);
  EXPECT_EQ(measurement.latency_ns, 100 * 5010);
}

TEST(Recorder, InAClosedLoopAWaitForTheCpuCountsOnce) {
  Recorder recorder;
  recorder.add({.ops = 100, .due = 0, .start = 5000, .end = 6000, .last_op_ns = 10});
  const Measurement measurement = measured(recorder);
  EXPECT_EQ(measurement.latency_ns, 6000);
  EXPECT_EQ(measurement.histogram, (Histogram{{bin_of(10), 99}, {bin_of(5010), 1}}));
}

TEST(Recorder, PercentilesAreOfOperationsOnlyIfEachBatchHadOneTimedAlone) {
  Recorder recorder;
  // One operation in 50 takes 1000 times as long. Every batch's mean is the same.
  for (int i = 0; i < 50; ++i) recorder.add({50, 0, 0, 10'490, i == 0 ? 10'000 : 10});
  Measurement measurement = measured(recorder);
  EXPECT_TRUE(measurement.has_single_operations());
  EXPECT_NEAR(percentile(measurement.histogram, 0.5), 10, 0.1);
  EXPECT_NEAR(percentile(measurement.histogram, 0.99), 10'000, 100);
  EXPECT_EQ(measurement.max_ns, 10'490);
  recorder.add({50, 0, 0, 10'490});
  EXPECT_FALSE(measured(recorder).has_single_operations());
}

// Two backends do 1000 operations each by the deadline. One's last batch is half before it.
TEST(Window, CountsWaitingFromTheBarrierButNoStragglerPastTheDeadline) {
  Point point{.is_busy = true};
  point.settings = {{{"groups.g.count", {"2", 2}}, {"groups.g.workload", {"commit"}}}};
  Recorder late_starter;
  late_starter.add({1000, 0, 900, 1000});
  Recorder straggler;
  straggler.add({900, 0, 0, 500});
  straggler.add({200, 500, 500, 1500});
  for (const bool is_timed : {true, false}) {
    Window window(point, point.groups().at(0), is_timed, 1000);
    window.add(0, 1000, late_starter);
    window.add(0, 1500, straggler);
    EXPECT_EQ(window.length(), is_timed ? 1000 * 2100 / 2000 : 1500);
  }
}

TEST(Window, OfOneBackendIsItsBusyTimeOnlyIfNoOtherIsActive) {
  Recorder recorder;
  recorder.add({10, 0, 900, 1000});
  Point point;
  for (const auto& [group, length] : {std::pair<std::string, Nanos>{"a", 100}, {"b", 1000}}) {
    point.settings.insert(
        {{"groups." + group + ".count", {"1", 1}}, {"groups." + group + ".workload", {"commit"}}});
    point.is_busy = point.active_backends() > 1;
    Window window(point, point.groups().at(0), true, 1000);
    window.add(0, 1000, recorder);
    EXPECT_EQ(window.length(), length);
  }
}

TEST(Pacer, ThinkersDoNotStartInStep) {
  Pacer pacer(group_with("think_time", 100, 4), 3, kSecond, 1);
  pacer.begin(1000);
  EXPECT_EQ(pacer.next(1000, 1), 1075);
}

TEST(Pacer, AGroupGetsExactlyItsRateHoweverSlowTheServerIs) {
  for (const int count : {1, 7, 300}) {
    int arrivals = 0;
    for (int index = 0; index < count; ++index) {
      Pacer pacer(group_with("rate", 500, count), index, kSecond / 5, index + 1);
      pacer.begin(kSecond);
      for (Nanos last = kSecond, due = 0;
           (due = pacer.next(99 * kSecond, 1)) < kSecond + kSecond / 5; last = due) {
        EXPECT_GE(due, last);
        ++arrivals;
      }
    }
    EXPECT_EQ(arrivals, 100) << count;
  }
}

TEST(Pacer, ThinkTimeFollowsEachStep) {
  Pacer pacer(group_with("think_time", 50, 1), 0, kSecond, 1);
  pacer.begin(0);
  EXPECT_EQ(pacer.next(10, 1), 0);
  EXPECT_EQ(pacer.next(700, 1), 750);
  EXPECT_FALSE(pacer.is_open_loop());
}

}  // namespace
}  // namespace rig
