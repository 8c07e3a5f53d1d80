#include <fmt/core.h>

#include "rig/workloads/worker.h"

namespace rig {
namespace {

constexpr std::uint64_t kPeriod = queue_period(3);

void emulate(Worker& worker) {
  procarray::Backend& backend = worker.backend;
  const procarray::Operations& operations = worker.cluster.operations();
  const std::int64_t objects = worker.group.integer("objects");
  backend.reserve(operations.create_function, 1);
  backend.reserve(operations.drop_function, objects);

  procarray::TransactionId creator = worker.recent_xid;
  worker.meter->count({.total = objects, .period = kPeriod},
                      [&](std::int64_t object, std::int64_t) {
                        backend.begin();
                        backend.take_snapshot();
                        backend.run(operations.create_function, object, creator);
                        creator = backend.xid();
                        backend.commit();
                      });
  worker.meter->count({.operation = 1, .total = objects, .per_step = objects}, [&](auto, auto) {
    backend.begin();
    backend.take_snapshot();
    for (std::int64_t object = 0; object < objects; ++object) {
      backend.run(operations.drop_function, object, creator);
      worker.meter->beat();
    }
    backend.commit();
  });
}

// One statement drops them all, by dropping what they depend on. That is a schema, except on
// somebody's own server, where the rig keeps to one schema and uses a return type instead.
SqlPlan plan(const Group& group, const SqlContext& context) {
  const std::int64_t objects = group.integer("objects");
  const std::string parent = context.backend_prefix + "functions";
  const bool in_schema = context.is_throwaway;
  const auto create = [=](std::int64_t object, auto) {
    return fmt::format("CREATE FUNCTION {}{}f{}() RETURNS {} LANGUAGE sql AS 'SELECT NULL::{}'",
                       parent, in_schema ? "." : "_", object, in_schema ? "int" : parent,
                       in_schema ? "int" : parent);
  };
  const auto drop = [=](auto, auto) {
    return fmt::format("DROP {} {} CASCADE", in_schema ? "SCHEMA" : "DOMAIN", parent);
  };
  return {
      .setup = {in_schema ? "CREATE SCHEMA " + parent : "CREATE DOMAIN " + parent + " AS int"},
      .phases = {{.sql = create, .operations = objects, .period = kPeriod},
                 {.sql = drop, .operations = objects, .per_step = objects}},
  };
}

}  // namespace

Workload ddl_workload() {
  return {
      .name = "ddl",
      .summary = "creates functions, a transaction each, then drops them all in one",
      .operations = {"create", "drop"},
      .keys = {{"objects", Kind::kCount, "functions per backend", "1000", 1, 1e7}},
      .emulate = emulate,
      .plan = plan,
      .needs =
          [](const Group& group) {
            return Needs{.objects = group.integer("objects"),
                         .operations = 2 * group.integer("objects")};
          },
      .sends_messages = true,
  };
}

}  // namespace rig
