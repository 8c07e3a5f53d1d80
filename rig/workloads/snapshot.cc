#include <fmt/core.h>

#include "rig/workloads/worker.h"

namespace rig {
namespace {

void emulate(Worker& worker) {
  procarray::Backend& backend = worker.backend;
  const std::int64_t checks = worker.group.integer("checks");
  worker.meter->repeat(1, [&] {
    backend.take_snapshot();
    for (std::int64_t i = 0; i < checks; ++i) keep(backend.sees(worker.recent_xid));
    backend.release_snapshots();
  });
}

// Each PERFORM takes one snapshot.
SqlPlan plan(const Group& group, const SqlContext& context) {
  SqlPlan plan;
  std::string statement = "PERFORM 1";
  if (const auto checks = group.integer("checks"); checks > 0) {
    const std::string table = context.group_prefix + "rows";
    plan.group_setup = {
        fmt::format("CREATE TABLE {} AS SELECT generate_series(1, {})", table, checks)};
    statement = "PERFORM count(*) FROM " + table;
  }
  plan.phases = {{.sql = [=](auto, auto count) { return sql_loop(1, count, statement); },
                  .loops_in_server = true}};
  return plan;
}

}  // namespace

Workload snapshot_workload() {
  return {
      .name = "snapshot",
      .summary = "takes a snapshot, tests rows against it, and releases it",
      .operations = {"snapshot"},
      .keys = {{"checks", Kind::kCount, "visibility tests per snapshot", "0", 0, 1e6}},
      .emulate = emulate,
      .plan = plan,
  };
}

}  // namespace rig
