#include "rig/results/fidelity.h"

#include <algorithm>

namespace rig {
namespace {

struct Slopes {
  ByRound sums;
  bool is_flat = true;
};

Slopes summed_slopes(const Summary& summary, const std::string& name, const std::string& origin) {
  Slopes slopes;
  for (const Fit& fit : summary.fits) {
    const Point& point = summary.point_of(fit.series.rows.front());
    if (point.case_name != name || point.origin != origin) continue;
    for (const auto& [round, slope] : fit.line.slopes) slopes.sums[round] += slope;
    slopes.is_flat &= fit.line.shape == FittedLine::kFlat;
  }
  return slopes;
}

// A slope that may be zero or less has no logarithm, so the ends of the two intervals must serve.
Estimate ratio_of_ends(const Estimate& over, const Estimate& under) {
  const double value = over.value > 0 && under.value > 0 ? over.value / under.value : NAN;
  if (!over.has_interval() || !under.has_interval()) return {value};
  const auto divide = [](double a, double b) { return b > 0 ? std::max(a, 0.0) / b : INFINITY; };
  return {value, over.low > 0 ? divide(over.low, under.high) : 0, divide(over.high, under.low)};
}

}  // namespace

FidelityLine judge_slopes(const ByRound& emulated, const ByRound& real, double tolerance,
                          bool both_flat) {
  FidelityLine line{.tolerance = tolerance,
                    .emulated = estimate(values_of(emulated)),
                    .real = estimate(values_of(real))};
  if (emulated.empty() || real.empty()) return line;
  const auto rises = [](const auto& sample) { return sample.second > 0; };
  line.ratio = std::ranges::all_of(emulated, rises) && std::ranges::all_of(real, rises)
                   ? unpaired_ratio(real, emulated)
                   : ratio_of_ends(line.emulated, line.real);
  const Judgement judgement = std::isnan(line.ratio.low)
                                  ? Judgement::kCannotTell
                                  : judge_range(line.ratio, 1 / tolerance, tolerance);
  line.verdict = judgement == Judgement::kMet      ? FidelityLine::kAgree
                 : both_flat                       ? FidelityLine::kBothFlat
                 : judgement == Judgement::kMissed ? FidelityLine::kDisagree
                                                   : FidelityLine::kNoisy;
  return line;
}

std::vector<FidelityLine> judge_fidelity(const Summary& summary) {
  std::vector<FidelityLine> lines;
  for (const auto& [name, tolerance] : summary.scenario().checks) {
    const Slopes emulated = summed_slopes(summary, name, kEmulated);
    const Slopes real = summed_slopes(summary, name, kReal);
    lines.push_back(
        judge_slopes(emulated.sums, real.sums, tolerance, emulated.is_flat && real.is_flat));
    lines.back().name = name;
  }
  return lines;
}

}  // namespace rig
