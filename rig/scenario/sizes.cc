#include "rig/scenario/draft.h"

#include <fmt/format.h>

#include <algorithm>

namespace rig {

Problem check_slots(const Point& point) {
  const auto check = [](const Point& side, const char* key) -> Problem {
    const std::int64_t slots = side.server.max_connections;
    if (slots == 0 || slots >= side.backends()) return {};
    return {key,
            fmt::format("{} is too few for a point with {} backends; raise it, or leave it out",
                        slots, side.backends())};
  };
  if (!point.has_standby) return check(point, "server.max_connections");
  if (Problem problem = check(point.primary(), "server.max_connections"); !problem.key.empty())
    return problem;
  return check(point.standby(), point.settings.contains("standby.max_connections")
                                    ? "standby.max_connections"
                                    : "server.max_connections");
}

Problem check_standby(const Point& point) {
  for (const Group& group : point.groups) {
    const std::string key = "groups." + group.name;
    if (point.has_standby && group.name == kReplay)
      return {key + ".workload",
              "results call the standby's startup process that; rename the group"};
    if (!group.is_on_standby) continue;
    if (!point.has_standby) return {key + ".on", "there is no standby; set standby.enabled = true"};
    if (group.needs.server.writes == Needs::kAlways)
      return {key + ".on",
              "a standby is read-only, and this group takes xids; leave it on the primary"};
    if (group.needs.server.is_primary)
      return {key + ".on",
              "the workload " + group.workload.name + " runs only on a primary; leave it there"};
  }
  if (!point.has_standby) return {};
  const std::pair<std::string, std::int64_t> least[] = {
      {"max_connections", std::max(point.server.max_connections, point.primary().backends())},
      {"max_locks_per_transaction", point.server.max_locks_per_transaction}};
  for (const auto& [name, primary] : least) {
    if (const Value* own = point.settings.given("standby." + name);
        own != nullptr && own->number < primary) {
      return {"standby." + name,
              fmt::format("PostgreSQL needs at least the primary's {}; raise it, or leave it out",
                          primary)};
    }
  }
  return {};
}

Problem check_lock_table(const Point& point) {
  const std::int64_t usual_locks = point.server.release == "19" ? 128 : 64;
  constexpr std::int64_t kUsualConnections = 100;
  const ServerKeys& server = point.server;
  if (server.is_existing()) return {};  // its engine asks it
  Problem problem = check_lock_table(
      point, server.max_locks_per_transaction > 0 ? server.max_locks_per_transaction : usual_locks,
      server.max_connections > 0 ? server.max_connections
                                 : std::max(kUsualConnections, point.backends()));
  if (server.max_locks_per_transaction == 0)
    problem.text += ". This run's server gets as many as it needs";
  return problem;
}

// The table also has a share for each background process, and may grow into spare memory.
Problem check_lock_table(const Point& point, std::int64_t max_locks_per_transaction,
                         std::int64_t max_connections) {
  for (const Group& group : point.groups) {
    const std::int64_t locks = (group.needs.sizes.locks + group.needs.sizes.objects) * group.count;
    if (group.needs.sizes.locks_key.empty() || locks <= max_locks_per_transaction * max_connections)
      continue;
    return {
        "groups." + group.name + "." + group.needs.sizes.locks_key,
        fmt::format("the group holds about {} locks at once, and may fail with \"out of shared "
                    "memory\" where "
                    "max_connections is {} and max_locks_per_transaction {}; lower it, or raise "
                    "the latter to {}",
                    locks, max_connections, max_locks_per_transaction, locks / max_connections + 1),
        /*is_warning=*/true};
  }
  return {};
}

}  // namespace rig
