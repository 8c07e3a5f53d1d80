#include "rig/results/ranges.h"

#include <algorithm>

namespace rig {

Estimate spread_of(const std::vector<double>& samples) {
  if (samples.empty()) return {};
  return {median(samples), std::ranges::min(samples), std::ranges::max(samples)};
}

Estimate operator+(const Estimate& a, const Estimate& b) {
  const double sum = a.value + b.value;
  return {sum, sum - std::hypot(a.value - a.low, b.value - b.low),
          sum + std::hypot(a.high - a.value, b.high - b.value)};
}

Estimate operator-(const Estimate& a, const Estimate& b) {
  return a + Estimate{-b.value, -b.high, -b.low};
}

Estimate operator*(const Estimate& a, const Estimate& b) {
  const double product = a.value * b.value;
  if (product == 0) return {0, 0, a.high * b.high};
  const auto factor = [&](double Estimate::*end) {
    return std::exp(std::hypot(std::log(a.*end / a.value), std::log(b.*end / b.value)));
  };
  // A figure that is all but zero is far from its upper end as a factor, though not as an amount.
  return {product, product / factor(&Estimate::low),
          std::min(product * factor(&Estimate::high), a.high * b.high)};
}

Estimate at_least_zero(const Estimate& figure) {
  const auto clipped = [](double number) { return number < 0 ? 0 : number; };
  return {clipped(figure.value), clipped(figure.low), clipped(figure.high)};
}

}  // namespace rig
