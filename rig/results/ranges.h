#pragma once

// Arithmetic on figures whose errors are independent. Their distances to each end add as squares:
// plainly in a sum, and as factors in a product. NaN passes through.

#include <vector>

#include "rig/results/statistics.h"

namespace rig {

// The median, between the least and the greatest.
Estimate spread_of(const std::vector<double>& samples);

Estimate operator+(const Estimate& a, const Estimate& b);
Estimate operator-(const Estimate& a, const Estimate& b);
// Both must be at least 0.
Estimate operator*(const Estimate& a, const Estimate& b);
Estimate at_least_zero(const Estimate& figure);

}  // namespace rig
