// The targets for verdicts and gates with several active backends.

#include <fmt/core.h>

#include "rig/base/child.h"
#include "rig/results/store.h"
#include "tests/bench/bench.h"

namespace bench {
namespace {

using namespace rig;

constexpr int kRuns = 20;

std::string committers(int count, const std::string& more = "") {
  return fmt::format("groups.probe = {{ workload = 'commit', count = {} }}\n{}", count, more);
}

// The same run with every time doubled. Its noise is its own, so the gate has to see through that.
std::string at_half_speed(const Measured& measured) {
  Store store(measured.folder() + "-halved");
  store.begin(measured.run.header);
  for (Repetition repetition : measured.run.repetitions) {
    for (Measurement& measurement : repetition.measurements) {
      measurement.window_ns *= 2;
      measurement.latency_ns *= 2;
      for (Slice& slice : measurement.slices) slice.ns *= 2;
    }
    store.append(repetition);
  }
  return store.folder();
}

struct Gates {
  void run(const std::string& first, const std::string& second) {
    const Output output =
        run_command({built("rig/connrig"), "compare", first, second, "--fail-over", "25"});
    const bool cannot_judge = output.out.find("cannot be judged") != std::string::npos;
    failed += output.status != 0;
    unjudged += cannot_judge;
  }

  int failed = 0;
  int unjudged = 0;  // these fail too
};

void against_itself(int count) {
  int winners = 0;
  Gates planted;
  Gates unchanged;
  std::string before = Measured(committers(count)).folder();
  for (int run = 0; run < kRuns; ++run) {
    const Measured twice(committers(count, "sweep.server.release = [18, 18]"));
    const Ratio& ratio = twice.summary.ratios.at(0);
    winners +=
        ratio.verdict != Verdict::kInconclusive || ratio.p99_verdict != Verdict::kInconclusive;
    const Measured after(committers(count));
    planted.run(before, at_half_speed(after));
    unchanged.run(before, after.folder());
    before = after.folder();
  }
  at_most(fmt::format("winners in 20 runs of 18 against itself, {} committers", count),
          {1.0 * winners}, 2, "by throughput or by p99");
  at_least(fmt::format("failed gates in 20 with half the throughput, {} committers", count),
           {1.0 * planted.failed}, 19,
           fmt::format("{} of them as not to be judged; with no loss, {} others fail",
                       planted.unjudged, unchanged.failed - unchanged.unjudged));
}

}  // namespace

void busy() {
  int wins = 0;
  int contradictions = 0;
  for (int run = 0; run < 10; ++run) {
    const Measured many(committers(1000, "sweep.server.release = [18, 'next']"));
    wins += many.summary.ratios.at(0).verdict == Verdict::kFaster;
    const Measured two(committers(2, "sweep.server.release = [13, 18]"));
    contradictions += (two.summary.ratios.at(0).ratio.value < 1) !=
                      (two.row({"18"}).rate.value > two.row({"13"}).rate.value);
  }
  at_least("wins of next in 10 runs against 18, 1000 committers", {1.0 * wins}, 10);
  at_most("ratios in 10 runs that contradict the throughput, 2 committers", {1.0 * contradictions},
          0);
  against_itself(2);
  against_itself(64);
}

}  // namespace bench
