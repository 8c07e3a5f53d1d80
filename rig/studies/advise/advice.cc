#include "rig/studies/advise/advice.h"

#include <algorithm>
#include <bit>

#include "rig/scenario/limits.h"
#include "rig/studies/advise/postgresql_conf.h"

namespace rig {
namespace {

// Its range is over the rounds, and over the latencies halved and doubled.
Estimate lost_in_simulation(const SavedCases& cases) {
  const Row& alone = cases.row(part::kCores + part::kAlone);
  const Row& crowded = cases.row(part::kCores + part::kIdle);
  Estimate added = cases.share_added(part::kCores + part::kAlone, part::kCores + part::kIdle);
  const double value = added.value;
  for (std::size_t i = 0; !std::isnan(value) && i < std::size(kLatencyFactors); ++i)
    added = added.around(
        crowded.cost_at(i, Basis::kThroughput) / alone.cost_at(i, Basis::kThroughput) - 1);
  return as_share_lost(added.around(value));
}

double slots_in(const SavedCases& cases, const char* part) {
  return cases.number(part, "server.max_connections");
}

Claim slots_share(const SavedCases& cases, const Setup& setup) {
  const double measured = slots_in(cases, part::kClient);
  const Estimate each = at_least_zero(cases.share_added(part::kFewSlots, part::kClient))
                            .times(1 / (measured - slots_in(cases, part::kFewSlots)));
  const auto lost = [&](double added) {
    return added * setup.unused_slots() / (1 + added * setup.max_connections);
  };
  const bool is_whole = setup.unused_slots() > 0.9 * measured;
  return {each_of(each, lost), measured < setup.max_connections ? Origin::kExtrapolated
                               : is_whole                       ? Origin::kReal
                                                                : Origin::kInterpolated};
}

// `used` is the part whose client shows what a connection takes.
MemoryCost memory_of(const SavedCases& cases, const Setup& setup, const std::string& used) {
  const auto shared = [&](const char* part) { return median(cases.usage(part, "shared_bytes")); };
  const auto bytes_of_each = [&](const char* more, const char* key) {
    return (shared(more) - shared(part::kMemory)) /
           (cases.number(more, key) - cases.number(part::kMemory, key));
  };
  const double slot = bytes_of_each(part::kMoreSlots, "server.max_connections");
  const double buffers =
      setup.shared_buffers - cases.number(part::kMemory, "server.shared_buffers");
  const double buffer = cases.has(part::kMoreBuffers)
                            ? bytes_of_each(part::kMoreBuffers, "server.shared_buffers")
                            : kPageBytes;
  const double slots =
      setup.max_connections + setup.max_prepared_transactions - slots_in(cases, part::kMoreSlots);
  const std::vector<double> own = cases.usage(used, "backend_bytes.probe");
  const double fresh = median(cases.usage(used, "backend_bytes.crowd"));
  return {shared(part::kMoreSlots) + slots * slot + buffers * buffer, setup.unused_slots() * slot,
          own.empty() ? Estimate()
                      : Estimate{median(own), std::fmin(std::ranges::min(own), fresh),
                                 std::ranges::max(own)}};
}

double fast_path_of(const Setup& setup) {
  const double release = release_number(setup.release);
  if (release < 18) return release < 9.2 ? 0 : 16;
  return std::clamp<double>(std::bit_ceil<std::uint64_t>(setup.max_locks_per_transaction), 16,
                            16384);
}

}  // namespace

const char* name_of(Origin origin) {
  constexpr const char* kNames[] = {"measured",   "interpolated", "extrapolated",
                                    "calculated", "emulated",     "simulated"};
  return kNames[static_cast<int>(origin)];
}

Advice::Advice(const Summary& summary, const Question& question, const Setup& server)
    : setup(server),
      has_own_script(!question.script.empty() && !question.is_older()),
      page_bytes(std::max(summary.run.header.host.page_bytes, 4096.0)),
      fast_path(fast_path_of(server)) {
  const SavedCases cases(summary, setup);
  transaction_ns = cases.time(part::kClient);
  seconds = cases.number(part::kClient, "measure.duration") / kSecond;
  if (question.is_older()) {
    read_older_run(cases, question, *this);
  } else {
    crowds = crowd_costs(cases, question, setup);
    lost_to_slots = slots_share(cases, setup);
    batches = batch_costs(cases, question.drop, setup, scan_factor_of(cases));
  }
  best = best_batch(batches, setup);
  lost_to_dead_rows = {as_share_lost(cases.share_added(part::kClient, part::kFewOpen))};
  lost_on_many_cores = {lost_in_simulation(cases), Origin::kSimulated};
  slots_job_ns = {at_least_zero(cases.time_added(part::kDropFewSlots, part::kDropSlots))
                      .times(question.drop.tables * setup.unused_slots() /
                             (slots_in(cases, part::kDropSlots) - 1)),
                  Origin::kEmulated};
  memory =
      memory_of(cases, setup, question.is_older() ? part::kMemory : part::kBeside + part::kIdle);
  memory.page_tables = page_tables_with(setup.huge_pages == "on");
  // A look may miss the moment when a transaction has them all.
  for (const char* part : {part::kClient, part::kFewSlots, part::kFewOpen}) {
    for (const double seen : cases.usage(part, "locks_held.probe")) locks = std::fmax(locks, seen);
  }
}

// A page of entries maps one huge page.
double Advice::page_tables_with(bool huge_pages) const {
  constexpr double kEntry = 8;  // bytes
  return kEntry * setup.shared_buffers * kPageBytes /
         (huge_pages ? page_bytes * page_bytes / kEntry : page_bytes);
}

const CrowdCost* Advice::crowd_under(CrowdCost::Load load, bool is_open) const {
  const auto found = std::ranges::find_if(
      crowds, [&](const CrowdCost& each) { return each.load == load && each.is_open == is_open; });
  return found == crowds.end() ? nullptr : &*found;
}

const CrowdCost& Advice::busiest(bool is_open) const {
  const CrowdCost* busy = crowd_under(CrowdCost::kBusy, is_open);
  return busy != nullptr ? *busy : *crowd_under(CrowdCost::kQuiet, is_open);
}

const CrowdCost& Advice::usual(bool is_open) const {
  return has_own_script ? *crowd_under(CrowdCost::kQuiet, is_open) : busiest(is_open);
}

}  // namespace rig
