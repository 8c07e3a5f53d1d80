#include "rig/workloads/worker.h"

namespace rig {
namespace {

const Key kScript{"script", Kind::kScript, "SQL, or a file of it"};
const Key kSetup{"setup", Kind::kScript, "the same; runs once, before timing"};

SqlPlan plan(const Group& group, const SqlContext& /*context*/) {
  SqlPlan plan{
      .phases = {{.sql = [script = group[kScript].content](auto, auto) { return script; }}}};
  if (group.has(kSetup)) plan.group_setup = {group[kSetup].content};
  return plan;
}

Problem check(const Group& group) {
  if (group.has(kScript)) return {};
  return {"workload", "sql needs a script; add script = \"SELECT 1\", or a file's name"};
}

}  // namespace

Workload sql_workload() {
  const WorkloadFacts facts{
      .name = "sql",
      .summary = "runs a script on a real server, in one round trip each time",
      .operations = {{"sql", "transactions"}},
      .is_uniform = false,
      .may_rest_on_reuse = true};
  return {{.facts = facts, .keys = {kScript, kSetup}, .check = check}, /*emulate=*/nullptr, plan};
}

}  // namespace rig
