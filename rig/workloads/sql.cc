#include "rig/workloads/worker.h"

namespace rig {
namespace {

SqlPlan plan(const Group& group, const SqlContext& /*context*/) {
  SqlPlan plan{
      .phases = {{.sql = [script = group.value("script").content](auto, auto) { return script; }}}};
  if (group.contains("setup")) plan.group_setup = {group.value("setup").content};
  return plan;
}

}  // namespace

Workload sql_workload() {
  return {
      .name = "sql",
      .summary = "runs a script on a real server, in one round trip each time",
      .operations = {"sql"},
      .keys = {{"script", Kind::kScript, "SQL, or a file of it"},
               {"setup", Kind::kScript, "the same; runs once, before timing"}},
      .emulate = nullptr,
      .plan = plan,
      .check =
          [](const Group& group) {
            if (group.contains("script")) return Problem();
            return Problem{"workload",
                           "sql needs a script; add script = \"SELECT 1\", or a file's name"};
          },
      .is_uniform = false,
  };
}

}  // namespace rig
