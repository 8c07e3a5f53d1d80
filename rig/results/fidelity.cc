#include "rig/results/fidelity.h"

#include <algorithm>

namespace rig {
namespace {

ByRound summed_slopes(const Summary& summary, const std::string& name, const std::string& engine) {
  ByRound sums;
  for (const Fit& fit : summary.fits) {
    const Settings& settings = summary.point_of(fit.series.rows.front()).settings;
    if (settings.text("case") != name || settings.text("engine") != engine) continue;
    for (const auto& [round, slope] : fit.line.slopes) sums[round] += slope;
  }
  return sums;
}

}  // namespace

FidelityLine judge_slopes(const ByRound& emulated, const ByRound& real, double tolerance) {
  FidelityLine line{.tolerance = tolerance,
                    .emulated = estimate(values_of(emulated)),
                    .real = estimate(values_of(real))};
  if (emulated.empty() || real.empty()) return line;
  if (line.emulated.value > 0 && line.real.value > 0) {
    line.ratio.value = line.emulated.value / line.real.value;
    const auto rises = [](const auto& sample) { return sample.second > 0; };
    if (std::ranges::all_of(emulated, rises) && std::ranges::all_of(real, rises))
      line.ratio = unpaired_ratio(real, emulated);
  }
  const bool has_intervals = line.emulated.has_interval() && line.real.has_interval();
  if (has_intervals && !line.emulated.excludes(0) && !line.real.excludes(0)) {
    line.verdict = FidelityLine::kBothFlat;
  } else if (line.ratio.value <= tolerance && line.ratio.value >= 1 / tolerance) {
    line.verdict = FidelityLine::kAgree;
  } else {
    const bool overlap = line.emulated.low <= line.real.high && line.real.low <= line.emulated.high;
    line.verdict = overlap || !has_intervals ? FidelityLine::kNoisy : FidelityLine::kDisagree;
  }
  return line;
}

FidelityLine judge_fidelity(const Summary& summary, const std::string& name, double tolerance) {
  FidelityLine line = judge_slopes(summed_slopes(summary, name, "emulator"),
                                   summed_slopes(summary, name, "postgres"), tolerance);
  line.name = name;
  return line;
}

}  // namespace rig
