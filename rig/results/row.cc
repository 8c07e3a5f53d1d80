#include "rig/results/row.h"

#include <algorithm>

namespace rig {
namespace {

// The p99 is a second chance to name a winner by luck, so it gets this much less of the risk.
constexpr double kSecondLook = 5;

}  // namespace

const char* name_of(Basis basis) {
  constexpr const char* kNames[] = {"fastest_slice", "throughput", "latency"};
  return kNames[static_cast<int>(basis)];
}

double Row::waiting_share() const {
  double sum = wait_samples > 0 || !counters.empty() ? 0 : NAN;
  for (const auto& share : wait_shares) sum += share.second;
  // An older run counted its waits, but did not time them.
  return sum == 0 && number_in(counters, "lock_waits", 0) > 0 ? NAN : sum;
}

double Row::share_failed() const {
  const double failed =
      number_in(failures, kDeadlocks, 0) + number_in(failures, kSerializationFailures, 0);
  return failed / (failed + ops);
}

const ByRound& Row::times_on(Basis other) const {
  return other == Basis::kFastestSlice ? fastest
         : other == Basis::kThroughput ? by_throughput
                                       : means;
}

Estimate Row::cost_on(Basis other) const {
  // From the rate's median, so that the two agree exactly with any number of repetitions.
  if (other == Basis::kThroughput && !group.is_paced())
    return estimate_positive(values_of(rates)).inverse().times(1.0 * kSecond * group.count);
  return estimate_positive(values_of(times_on(other)));
}

Difference::Difference(const Row& first, const Row& second, Pairing pairing, double risk)
    : basis(std::max(first.basis, second.basis)) {
  const auto over = pairing == kByRound ? paired_ratio : unpaired_ratio;
  ratio = over(first.times_on(basis), second.times_on(basis), risk);
  // The median of the rounds' ratios could lie on the other side of 1 from the figures shown.
  if (basis != Basis::kFastestSlice)
    ratio = ratio.around(second.cost_on(basis).value / first.cost_on(basis).value);
  verdict = verdict_on(ratio);
  rate_ratio = over(first.rates, second.rates, risk).around(second.rate.value / first.rate.value);
  if (first.p99s.empty() || second.p99s.empty()) return;
  p99_ratio =
      over(first.p99s, second.p99s, risk / kSecondLook).around(second.p99.value / first.p99.value);
  p99_verdict = verdict_on(p99_ratio);
}

}  // namespace rig
