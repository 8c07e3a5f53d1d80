#include "rig/results/advice.h"

#include <algorithm>

#include "rig/results/ranges.h"
#include "rig/scenario/limits.h"

namespace rig {
namespace {

constexpr double kPageTableShare = 8.0 / 4096;
constexpr Nanos kLongestParentLock = kSecond;
// A larger batch must save more than this share, and more than a second.
constexpr double kWorthwhile = 0.2;

// The saved cases of one setup.
class Parts {
 public:
  Parts(const Summary& summary, const Setup& setup) : summary_(summary), setup_(setup) {}

  bool has(const std::string& part) const { return setup_.cases.contains(part); }

  const Row& row(const std::string& part, const std::string& group = "probe") const {
    static const Row kNone{};
    const int wanted = point(part);
    const auto found = std::ranges::find_if(summary_.rows, [&](const Row& each) {
      return each.point == wanted && each.group.name == group;
    });
    return found == summary_.rows.end() ? kNone : *found;
  }

  Estimate time(const std::string& part, const std::string& group = "probe") const {
    return spread_of(values_of(row(part, group).by_throughput));
  }
  Estimate parent_locked(const std::string& part) const {
    return spread_of(values_of(row(part).parent_locked));
  }

  Estimate usage(const std::string& part, const std::string& name) const {
    std::vector<double> samples;
    if (point(part) < 0) return {};
    for (const Repetition* repetition : summary_.outcomes[point(part)].repetitions) {
      if (repetition->usage.contains(name)) samples.push_back(repetition->usage.at(name));
    }
    return spread_of(samples);
  }

  double number(const std::string& part, const std::string& key) const {
    return point(part) < 0 ? NAN : summary_.scenario().points[point(part)].settings.number(key);
  }

 private:
  int point(const std::string& part) const {
    if (!has(part)) return -1;
    const std::vector<Point>& points = summary_.scenario().points;
    const auto found = std::ranges::find(points, setup_.cases.at(part), &Point::case_name);
    return found == points.end() ? -1 : found - points.begin();
  }

  const Summary& summary_;
  const Setup& setup_;
};

Estimate real_snapshots(const Estimate& emulated) {
  return at_least_zero(emulated) * kSnapshotError;
}

Estimate real_drops(const Estimate& emulated) { return at_least_zero(emulated) * kDropError; }

Estimate each_of(const Estimate& figure, auto function) {
  return {function(figure.value), function(figure.low), function(figure.high)};
}

// From the time that is added, over the time before.
Estimate as_share_lost(const Estimate& added) {
  return each_of(added, [](double x) { return x / (1 + x); });
}

// The time that the whole crowd adds, over a transaction's own. Two backends cannot take turns with
// others, so single repetitions scatter too far to be a range.
Estimate added_beside_nonstop(const Parts& parts, const std::string& holds) {
  Estimate ratio = paired_ratio(parts.row(part::kNonstop + std::string(part::kAlone)).by_throughput,
                                parts.row(part::kNonstop + holds).by_throughput);
  if (!ratio.has_interval()) ratio.low = ratio.high = ratio.value;
  return real_snapshots(ratio - Estimate{1, 1, 1});
}

std::vector<CrowdCost> crowd_costs(const Parts& parts, const Question& question,
                                   const Estimate& transaction_ns) {
  // A lone client's own commit ends the reuse of its snapshot too.
  const double commits =
      std::min(parts.usage(part::kClient, kXidsCompleted).value / parts.row(part::kClient).ops,
               question.statements);
  std::vector<CrowdCost> all;
  for (const std::string holds : {"nothing", "xid"}) {
    const double measured = parts.number(part::kStatement + holds, "groups.crowd.count");
    const auto growth = [&](const std::string& kind) {
      return at_least_zero(parts.time(kind + holds) - parts.time(kind + part::kAlone))
          .times(1 / measured);
    };
    const auto add = [&](CrowdCost::Load load, const Estimate& each) {
      all.push_back({holds == "xid", load, measured, each});
    };
    const auto share_of = [&](const Estimate& added) {
      return real_snapshots(added) * transaction_ns.inverse();
    };
    const bool reuses = parts.has(part::kAfterCommit + holds);
    const Estimate scan = growth(reuses ? part::kAfterCommit : part::kStatement);
    if (reuses) {
      add(CrowdCost::kQuiet,
          share_of(scan.times(commits) +
                   growth(part::kStatement).times(question.statements - commits)));
    }
    add(CrowdCost::kBusy, share_of(scan.times(question.statements)));
    if (parts.has(part::kNonstop + holds))
      add(CrowdCost::kNonstop, added_beside_nonstop(parts, holds).times(1 / measured));
  }
  return all;
}

// Its range is over the rounds, and over the latencies halved and doubled.
Estimate lost_in_simulation(const Parts& parts) {
  const Row& alone = parts.row(part::kCores + std::string(part::kAlone));
  const Row& crowded = parts.row(part::kCores + std::string("nothing"));
  std::vector<double> shares;
  for (const auto& [round, time] : crowded.by_throughput) {
    if (alone.by_throughput.contains(round))
      shares.push_back(1 - alone.by_throughput.at(round) / time);
  }
  if (shares.empty()) return {};
  const double value = median(shares);
  for (std::size_t i = 0; i < std::size(kLatencyFactors); ++i)
    shares.push_back(1 -
                     alone.cost_at(i, Basis::kThroughput) / crowded.cost_at(i, Basis::kThroughput));
  return at_least_zero(spread_of(shares).around(value));
}

BatchCost batch_cost(const Parts& parts, const DropJob& job, std::int64_t size) {
  const std::string batch = std::to_string(size);
  BatchCost cost{size, job.locks.at(size), parts.has(part::kDrop + batch)};
  if (!cost.fits) return cost;
  const auto fixed = [&](const std::string& group) {
    return at_least_zero(parts.time(part::kRealDrop + batch, group) -
                         parts.time(part::kSmallDrop + batch, group))
        .times(job.tables);
  };
  // A last, smaller batch scans the whole pool too.
  const double tables = std::ceil(1.0 * job.tables / size) * size;
  const Estimate growth = parts.time(part::kDrop + batch).times(tables);
  cost.job_ns = fixed("probe") + real_drops(growth);
  cost.fixed_share = fixed("probe").value / cost.job_ns.value;
  cost.parent_locked_ns = at_least_zero(parts.parent_locked(part::kRealDrop + batch) -
                                        parts.parent_locked(part::kSmallDrop + batch)) +
                          real_drops(parts.parent_locked(part::kDrop + batch));
  if (!job.standby) return cost;
  const Estimate replayed = parts.time(part::kReplayedDrop + batch, kReplay).times(tables);
  cost.replay_ns = fixed(kReplay) + real_drops(replayed);
  // Both servers run the same scan, so the emulator's error is on their difference alone.
  cost.lag_ns = real_drops(fixed(kReplay) - fixed("probe") + replayed - growth);
  return cost;
}

std::optional<BatchCost> best_of(std::vector<BatchCost> batches, const Setup& setup) {
  const auto time = [](const BatchCost& batch) {
    return std::fmax(batch.job_ns.value, batch.replay_ns.value);
  };
  if (std::ranges::any_of(batches, [](const BatchCost& batch) {
        return batch.fits && std::isnan(batch.job_ns.value);
      }))
    return std::nullopt;
  std::erase_if(batches, [&](const BatchCost& batch) {
    return !batch.fits || (batch.size > 1 && (batch.locks > setup.lock_table() / 2 ||
                                              batch.parent_locked_ns.value > kLongestParentLock));
  });
  if (batches.empty()) return std::nullopt;
  const double least = time(std::ranges::min(batches, {}, time));
  return *std::ranges::find_if(batches, [&](const BatchCost& batch) {
    return time(batch) - least <= std::max(kWorthwhile * time(batch), 1.0 * kSecond);
  });
}

}  // namespace

const char* name_of(CrowdCost::Load load) {
  constexpr const char* kNames[] = {"busy", "quiet", "nonstop"};
  return kNames[load];
}

Estimate CrowdCost::share_lost(double connections) const {
  return as_share_lost(each.times(connections));
}

Estimate CrowdCost::connections_that_cost(double share) const {
  return each_of(each.inverse().times(share / (1 - share)),
                 [&](double count) { return count > kFurthest * measured ? INFINITY : count; });
}

Advice::Advice(const Summary& summary, const Setup& server) : setup(server) {
  const Question& question = *summary.scenario().question;
  const Parts parts(summary, setup);
  transaction_ns = parts.time(part::kClient);
  crowds = crowd_costs(parts, question, transaction_ns);
  lost_on_many_cores = lost_in_simulation(parts);

  // From a connection that has done nothing, to one that has run the script.
  bytes_per_connection = parts.usage(part::kMemory, kBackendBytes + std::string("probe"));
  bytes_per_connection.low =
      std::fmin(bytes_per_connection.low,
                parts.usage(part::kMemory, kBackendBytes + std::string("crowd")).low);
  if (setup.huge_pages != "on")
    most_page_table_bytes = kPageTableShare * kPageBytes * setup.shared_buffers;

  const auto for_unused_slots = [&](const Estimate& difference, const char* more, double fewer) {
    return at_least_zero(difference)
        .times(setup.unused_slots() / (parts.number(more, "server.max_connections") - fewer));
  };
  // Hash tables grow by powers of two.
  slots_bytes =
      for_unused_slots(
          parts.usage(part::kMoreSlots, kSharedBytes) - parts.usage(part::kMemory, kSharedBytes),
          part::kMoreSlots, parts.number(part::kMemory, "server.max_connections")) *
      Estimate{1, 0.85, 1.15};
  slots_share_lost = as_share_lost(
      real_snapshots(for_unused_slots(parts.time(part::kStatementSlots) -
                                          parts.time(part::kStatement + std::string(part::kAlone)),
                                      part::kStatementSlots, 1)
                         .times(question.statements)) *
      transaction_ns.inverse());
  slots_job_ns =
      real_drops(for_unused_slots(parts.time(part::kDropSlots) - parts.time(part::kDropFewSlots),
                                  part::kDropSlots, 1)
                     .times(question.drop.tables));

  for (const auto& each : question.drop.locks)
    batches.push_back(batch_cost(parts, question.drop, each.first));
  best = best_of(batches, setup);
}

const CrowdCost* Advice::crowd_under(CrowdCost::Load load, bool is_open) const {
  const auto found = std::ranges::find_if(
      crowds, [&](const CrowdCost& each) { return each.load == load && each.is_open == is_open; });
  return found == crowds.end() ? nullptr : &*found;
}

}  // namespace rig
