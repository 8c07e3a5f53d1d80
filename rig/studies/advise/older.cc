// A run that 52877d3 saved has one real client and no real crowd, so all growth comes from its
// emulator. Its ranges keep the errors that were known of that emulator.

#include "rig/studies/advise/advice.h"

namespace rig {

void read_older_run(const SavedCases& cases, const Question& question, Advice& advice) {
  constexpr Estimate kSnapshotError{1, 0.7, 2.5};
  constexpr Estimate kDropError{1, 0.7, 1.6};
  Question counted = question;
  counted.snapshots = 2 * question.statements;
  for (const std::string& holds : {part::kIdle, part::kOpen}) {
    const double count = cases.number(part::kStatement + holds, "groups.crowd.count");
    const auto add = [&](CrowdCost::Load load, const Estimate& added) {
      advice.crowds.push_back({holds == part::kOpen,
                               load,
                               {{count, scaled(added, kSnapshotError)}},
                               Origin::kEmulated});
    };
    add(CrowdCost::kQuiet,
        emulated_share(cases, counted, "", holds, CrowdCost::kQuiet).times(count));
    if (cases.has(part::kAfterCommit + holds))
      add(CrowdCost::kBusy,
          emulated_share(cases, counted, "", holds, CrowdCost::kBusy).times(count));
    if (cases.has(part::kNonstop + holds))
      add(CrowdCost::kNonstop,
          cases.share_added(part::kNonstop + part::kAlone, part::kNonstop + holds));
  }

  const std::string more_slots = "statement with more slots";
  const double unused =
      advice.setup.unused_slots() / (cases.number(more_slots, "server.max_connections") - 1);
  const Estimate added = cases.time_added(part::kStatement + part::kAlone, more_slots)
                             .times(unused * question.statements / advice.transaction_ns.value);
  advice.lost_to_slots = {as_share_lost(scaled(added, kSnapshotError)), Origin::kEmulated};
  advice.batches = batch_costs(cases, question.drop, advice.setup, kDropError);
}

}  // namespace rig
