#include "rig/results/comparison.h"

#include <algorithm>

#include "rig/base/errors.h"

namespace rig {
namespace {

Facts identity_of(const Summary& summary, int row) {
  Facts identity = {{" group", summary.rows[row].group.name},
                    {" operation", summary.rows[row].operation}};
  const std::vector<Value>& coordinates = summary.point_of(row).coordinates;
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    identity[summary.scenario().axes[axis].key] = coordinates[axis].label();
  }
  return identity;
}

// With few repetitions an interval is wide enough to excuse anything, so the gate also fails if
// even the best new repetition is over the limit against the worst old one.
bool is_over(const Change& change, const Row& before, const Row& after, double limit) {
  const double mildest =
      std::ranges::min(values_of(after.fastest)) / std::ranges::max(values_of(before.fastest));
  return change.ratio.value > limit && (change.verdict == Verdict::kSlower || mildest > limit);
}

}  // namespace

Comparison::Comparison(const Summary& first, const Summary& second, double limit)
    : before(first), after(second), gate(limit) {
  std::map<Facts, int> later_rows;
  for (int row = 0; row < std::ssize(after.rows); ++row) later_rows[identity_of(after, row)] = row;
  bool any_match = false;
  for (int row = 0; row < std::ssize(before.rows); ++row) {
    if (!before.rows[row].is_ok()) continue;
    const auto found = later_rows.find(identity_of(before, row));
    any_match |= found != later_rows.end();
    changes.push_back(
        {row, found != later_rows.end() && after.rows[found->second].is_ok() ? found->second : -1});
  }
  if (!any_match) {
    throw Refusal(
        "the two runs have no measured point in common; compare runs with the same sweep, groups "
        "and workloads");
  }
  for (Change& change : changes) {
    if (change.after < 0) {
      change.fails_gate = !std::isnan(gate);
      continue;
    }
    const Row& old_row = before.rows[change.before];
    const Row& new_row = after.rows[change.after];
    change.ratio = unpaired_ratio(old_row.fastest, new_row.fastest, kRisk / changes.size());
    change.verdict = verdict_on(change.ratio);
    change.fails_gate = is_over(change, old_row, new_row, gate);
  }
}

bool Comparison::fails_gate() const { return std::ranges::any_of(changes, &Change::fails_gate); }

}  // namespace rig
