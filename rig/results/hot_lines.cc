#include "rig/results/hot_lines.h"

#include <algorithm>

namespace rig {

std::vector<HotLine> hot_lines_of(const Outcome& outcome) {
  std::vector<HotLine> all;
  for (const Repetition* repetition : outcome.repetitions) {
    double ops = 0;
    for (const Measurement& measurement : repetition->measurements) ops += measurement.ops;
    const double weight = 1.0 / outcome.repetitions.size();
    const double per_op = weight / ops;
    for (const HotLine& line : repetition->hot_lines) {
      auto sum = std::ranges::find(all, line.structure, &HotLine::structure);
      if (sum == all.end()) {
        sum = all.insert(sum, line);
        sum->transfers = sum->lost_ns = sum->busy_share = sum->all_transfers = sum->all_lost_ns = 0;
      }
      sum->transfers += per_op * line.transfers;
      sum->lost_ns += per_op * line.lost_ns;
      sum->busy_share += weight * line.busy_share;
      sum->all_transfers += per_op * line.all_transfers;
      sum->all_lost_ns += per_op * line.all_lost_ns;
    }
  }
  std::ranges::stable_sort(all, std::greater(), &HotLine::all_lost_ns);
  return all;
}

}  // namespace rig
