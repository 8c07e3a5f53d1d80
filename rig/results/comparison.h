#pragma once

// Two saved runs, row by row.

#include <vector>

#include "rig/results/summary.h"

namespace rig {

struct Change {
  int before;  // rows of the two summaries
  int after;   // -1 if the second run has no figure for it
  Estimate ratio;
  Verdict verdict = Verdict::kInconclusive;
  bool fails_gate = false;
};

struct Comparison {
  // Rows match by their swept values, group and operation. `limit` is the ratio of times above
  // which the gate fails, or NaN for no gate. Throws Refusal if no rows match.
  Comparison(const Summary& first, const Summary& second, double limit);

  bool fails_gate() const;

  const Summary& before;
  const Summary& after;
  double gate;
  std::vector<Change> changes;  // one per measured row of the first run
};

}  // namespace rig
