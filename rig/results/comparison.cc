#include "rig/results/comparison.h"

#include <algorithm>

#include "rig/base/errors.h"
#include "rig/results/hosts.h"

namespace rig {
namespace {

// Of each row. Where hosts are reported apart, a row is matched only with one of a host like its
// own.
std::vector<StringMap> identities_of(const Summary& summary, bool by_host) {
  const std::vector<HostKind> kinds = host_kinds(summary.run);
  std::vector<StringMap> all;
  for (const Row& row : summary.rows) {
    StringMap& identity =
        all.emplace_back(StringMap{{" group", row.group.name}, {" operation", row.operation}});
    const Point& point = summary.scenario().points[row.point];
    for (std::size_t axis = 0; axis < point.coordinates.size(); ++axis)
      identity[summary.scenario().axes[axis].key] = point.coordinates[axis].label();
    if (by_host) identity[kHostAxis] = kind_at(summary.scenario(), point, kinds);
  }
  return all;
}

bool is_near(const Row& row, int round, double distance) {
  const auto own = row.core_distances.find(round);
  return own != row.core_distances.end() && are_alike(own->second, distance);
}

std::ptrdiff_t count_near(const Row& row, double distance) {
  return std::ranges::count_if(
      row.fastest, [&](const auto& sample) { return is_near(row, sample.first, distance); });
}

// Keeps the repetitions at the distance between cores that most of both rows share.
Change::Likeness keep_alike(Row& first, Row& second) {
  if (first.core_distances.empty() || second.core_distances.empty()) return Change::kAllAlike;
  const auto shared = [&](double distance) {
    return count_near(first, distance) * count_near(second, distance);
  };
  const double distance = std::ranges::max(values_of(first.core_distances), {}, shared);
  if (shared(distance) == 0) return Change::kNoneAlike;
  if (shared(distance) == std::ssize(first.fastest) * std::ssize(second.fastest))
    return Change::kAllAlike;
  for (Row* row : {&first, &second})
    row->keep_rounds([&](int round) { return is_near(*row, round, distance); });
  return Change::kSomeLeftOut;
}

// With few repetitions an interval is wide enough to excuse anything. So the gate also fails if
// even the best new repetition is over the limit against the worst old one; and where repetitions
// were left out, the estimate alone decides.
bool is_over(const Change& change, double limit) {
  const double mildest = std::ranges::min(values_of(change.second.times_on(change.basis))) /
                         std::ranges::max(values_of(change.first.times_on(change.basis)));
  return change.ratio.value > limit && (verdict_on(change.ratio) == Verdict::kSlower ||
                                        mildest > limit || change.likeness == Change::kSomeLeftOut);
}

}  // namespace

Comparison::Comparison(const Summary& first, const Summary& second, double limit)
    : before(first), after(second), gate(limit) {
  const bool by_host = has_hosts_apart(before.scenario()) || has_hosts_apart(after.scenario());
  const std::vector<StringMap> earlier = identities_of(before, by_host);
  std::map<StringMap, int> later_rows;
  int place = 0;
  for (const StringMap& identity : identities_of(after, by_host)) later_rows[identity] = place++;
  bool any_match = false;
  for (int row = 0; row < std::ssize(before.rows); ++row) {
    if (!before.rows[row].is_ok()) continue;
    const auto found = later_rows.find(earlier[row]);
    any_match |= found != later_rows.end();
    changes.push_back(
        {{},
         row,
         found != later_rows.end() && after.rows[found->second].is_ok() ? found->second : -1});
  }
  if (!any_match) {
    throw Refusal(
        "the two runs have no measured point in common; compare runs with the same sweep, groups "
        "and workloads" +
        std::string(by_host ? ", from hosts that are alike" : ""));
  }
  for (Change& change : changes) {
    change.first = before.rows[change.before];
    if (change.after < 0) {
      change.basis = change.first.basis;
      change.fails_gate = !std::isnan(gate);
      continue;
    }
    change.second = after.rows[change.after];
    // A server does so much besides that the distance is a small part of its time.
    if (after.point_of(change.after).origin == kEmulated)
      change.likeness = keep_alike(change.first, change.second);
    // With one seed, a round of a simulation differs only by what was changed.
    const bool is_paired = change.first.is_simulated && change.second.is_simulated &&
                           before.scenario().seed == after.scenario().seed;
    static_cast<Difference&>(change) = {change.first, change.second,
                                        is_paired ? Difference::kByRound : Difference::kUnpaired,
                                        kRisk / changes.size()};
    change.fails_gate = is_over(change, gate);
    if (change.likeness != Change::kNoneAlike) continue;
    change.verdict = change.p99_verdict = Verdict::kInconclusive;
    change.fails_gate = !std::isnan(gate);  // as for a missing row, nothing vouches for it
  }
}

bool Comparison::fails_gate() const { return std::ranges::any_of(changes, &Change::fails_gate); }

}  // namespace rig
