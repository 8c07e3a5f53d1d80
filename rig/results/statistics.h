#pragma once

// Estimates from repetitions. docs/statistics.md explains the choices.

#include <cmath>
#include <map>
#include <vector>

namespace rig {

inline constexpr double kRisk = 0.05;  // that an interval misses the truth

// NaN stands for what cannot be known: every field with no sample, the interval with one.
struct Estimate {
  double value = NAN;
  double low = NAN;
  double high = NAN;

  bool has_interval() const { return std::isfinite(low) && std::isfinite(high); }
  bool excludes(double x) const { return low > x || high < x; }
  // The same interval for another estimate of the same thing, widened if it must be to hold that.
  Estimate around(double other) const {
    return has_interval() ? Estimate{other, std::fmin(low, other), std::fmax(high, other)}
                          : Estimate{other};
  }
  Estimate inverse() const { return {1 / value, 1 / high, 1 / low}; }
  // For a positive factor.
  Estimate times(double factor) const { return {value * factor, low * factor, high * factor}; }
};

// One value for each round.
using ByRound = std::map<int, double>;
std::vector<double> values_of(const ByRound& samples);

double median(std::vector<double> samples);
// The median, between two of the samples where there are enough, and else with Student's interval.
Estimate estimate(const std::vector<double>& samples, double risk = kRisk);
// The same on a logarithmic scale, which suits times and ratios.
Estimate estimate_positive(const std::vector<double>& samples, double risk = kRisk);

// b / a and b - a, within each round that both have.
Estimate paired_ratio(const ByRound& a, const ByRound& b, double risk = kRisk);
Estimate paired_difference(const ByRound& a, const ByRound& b, double risk = kRisk);
// The ratio of the medians, for samples from different runs, with Welch's interval.
Estimate unpaired_ratio(const ByRound& a, const ByRound& b, double risk = kRisk);

enum class Judgement { kMet, kMissed, kCannotTell };
// Whether all of the interval is within a range, or all of it outside. With none, the value
// decides.
Judgement judge_range(const Estimate& figure, double least, double most);

enum class Verdict { kInconclusive, kFaster, kSlower };
// For a ratio of times. A difference under 2% is never a verdict: where memory lands can do that.
Verdict verdict_on(const Estimate& ratio);
const char* name_of(Verdict verdict);

}  // namespace rig
