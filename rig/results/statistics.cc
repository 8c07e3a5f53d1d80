#include "rig/results/statistics.h"

#include <algorithm>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>

namespace rig {
namespace {

constexpr double kSmallestEffect = 1.02;

using boost::math::statistics::mean;

double variance_of_mean(const std::vector<double>& samples) {
  return boost::math::statistics::sample_variance(samples) / samples.size();
}

double student(double freedom, double risk) {
  return quantile(complement(boost::math::students_t(freedom), risk / 2));
}

// How many samples may lie below the median with a chance of at most risk / 2, plus one.
std::size_t rank_of_bound(std::size_t n, double risk) {
  std::size_t rank = 0;
  while (cdf(boost::math::binomial(n, 0.5), rank) <= risk / 2) ++rank;
  return rank;
}

std::vector<double> logarithms(std::vector<double> samples) {
  for (double& sample : samples) sample = std::log(sample);
  return samples;
}

template <typename Combine>
std::vector<double> in_pairs(const ByRound& a, const ByRound& b, Combine combine) {
  std::vector<double> pairs;
  for (const auto& [round, value] : a) {
    if (b.contains(round)) pairs.push_back(combine(b.at(round), value));
  }
  return pairs;
}

}  // namespace

std::vector<double> values_of(const ByRound& samples) {
  std::vector<double> values;
  for (const auto& sample : samples) values.push_back(sample.second);
  return values;
}

double median(std::vector<double> samples) {
  return samples.empty() ? NAN : boost::math::statistics::median(samples);
}

Estimate estimate(const std::vector<double>& samples, double risk) {
  const double middle = median(samples);
  const std::size_t n = samples.size();
  if (n < 2) return {middle};
  if (const std::size_t rank = rank_of_bound(n, risk); rank > 0) {
    std::vector<double> sorted = samples;
    std::ranges::sort(sorted);
    return {middle, sorted[rank - 1], sorted[n - rank]};
  }
  const double margin = student(n - 1, risk) * std::sqrt(variance_of_mean(samples));
  return {middle, std::min(middle, mean(samples) - margin),
          std::max(middle, mean(samples) + margin)};
}

Estimate estimate_positive(const std::vector<double>& samples, double risk) {
  const Estimate logarithm = estimate(logarithms(samples), risk);
  const double middle = median(samples);
  if (!logarithm.has_interval()) return {middle};
  return {middle, std::min(middle, std::exp(logarithm.low)),
          std::max(middle, std::exp(logarithm.high))};
}

Estimate paired_ratio(const ByRound& a, const ByRound& b, double risk) {
  return estimate_positive(in_pairs(a, b, std::divides()), risk);
}

Estimate paired_difference(const ByRound& a, const ByRound& b, double risk) {
  return estimate(in_pairs(a, b, std::minus()), risk);
}

Estimate unpaired_ratio(const ByRound& a, const ByRound& b, double risk) {
  const double ratio = median(values_of(b)) / median(values_of(a));
  if (a.size() < 2 || b.size() < 2) return {ratio};
  const std::vector<double> x = logarithms(values_of(a));
  const std::vector<double> y = logarithms(values_of(b));
  const double vx = variance_of_mean(x);
  const double vy = variance_of_mean(y);
  const double freedom =
      (vx + vy) * (vx + vy) / (vx * vx / (x.size() - 1) + vy * vy / (y.size() - 1));
  const double margin = std::isfinite(freedom) ? student(freedom, risk) * std::sqrt(vx + vy) : 0;
  const double centre = mean(y) - mean(x);
  return {ratio, std::min(ratio, std::exp(centre - margin)),
          std::max(ratio, std::exp(centre + margin))};
}

Judgement judge_range(const Estimate& figure, double least, double most) {
  const double low = std::fmin(figure.low, figure.value);
  const double high = std::fmax(figure.high, figure.value);
  if (low >= least && high <= most) return Judgement::kMet;
  return high < least || low > most ? Judgement::kMissed : Judgement::kCannotTell;
}

Verdict verdict_on(const Estimate& ratio) {
  if (!ratio.excludes(1)) return Verdict::kInconclusive;
  if (ratio.value >= kSmallestEffect) return Verdict::kSlower;
  return ratio.value <= 1 / kSmallestEffect ? Verdict::kFaster : Verdict::kInconclusive;
}

const char* name_of(Verdict verdict) {
  if (verdict == Verdict::kInconclusive) return "inconclusive";
  return verdict == Verdict::kFaster ? "faster" : "slower";
}

}  // namespace rig
