

#include <algorithm>
#include <map>

#include "rig/base/checksums.h"
#include "rig/base/errors.h"
#include "rig/engines/engine.h"
#include "rig/engines/postgres/clusters.h"
#include "rig/engines/postgres/preflight.h"
#include "rig/engines/postgres/tables.h"
#include "rig/engines/servers.h"

namespace rig {
namespace {

Strings template_of(const Point& point) {
  Strings all = tables_of(point);
  all.push_back(point.server.bindir.content);
  return all;
}

// The same for points that are to share a crowd, and empty for one that has its own.
std::string crowd_of(const Point& point) {
  if (point.measure.together.empty() || point.server.is_existing() ||
      point.backends() == point.active_backends())
    return "";
  Strings all = template_of(point);
  all.push_back(point.measure.together);
  for (const auto& [key, value] : point.settings) {
    if (key.starts_with("server.") || key.starts_with("standby.") ||
        (!group_of(key).empty() && point.read_group(group_of(key)).is_idle()))
      all.push_back(key + "=" + value.text);
  }
  return join(all, "\n");
}

class Postgres final : public Engine {
 public:
  explicit Postgres(EventLoop& loop) : loop_(loop), clusters_(loop) {}

  void look_ahead(const std::vector<const Point*>& points) override {
    forget_libpq_environment(std::ranges::any_of(
        points, [](const Point* point) { return point->server.is_existing(); }));
    for (const Point* point : points) {
      clusters_.expect(*point);
      copies_[template_of(*point)] += point->measure.repeats;
      if (crowd_of(*point).empty()) continue;
      Shared& shared = shared_.try_emplace(crowd_of(*point), Shared{*point}).first->second;
      if (shared.points++ == 0) continue;
      std::ranges::copy_if(point->groups, std::back_inserter(shared.all.groups),
                           std::not_fn(&Group::is_idle));
    }
  }

  std::string unsupported(const Point& point) override {
    if (std::string why =
            point.server.is_existing() ? check_existing(point) : clusters_.unsupported(point);
        !why.empty())
      return why;
    clusters_.makers_for(point);  // so that a missing program is refused now
    return point.runs_pgbench() ? clusters_.pgbench().unsupported(point) : "";
  }

  Resources resources(const Point& point) override {
    Resources resources = resources_of(point);
    resources.seconds += seconds_to_make_template(point) / std::max(copies_[template_of(point)], 1);
    resources.shared_as = crowd_of(point);
    if (resources.shared_as.empty()) return resources;
    Point without_work = point;
    std::erase_if(without_work.groups, std::not_fn(&Group::is_idle));
    without_work.measure.duration = 0;
    resources.seconds -=
        resources_of(without_work).seconds * (1 - 1.0 / shared_[resources.shared_as].points);
    return resources;
  }

  Strings announce(const std::vector<const Point*>& points) override {
    asked_.reset();
    std::map<std::string, std::vector<const Point*>> by_server;
    for (const Point* point : points) {
      if (point->server.is_existing()) by_server[point->server.dsn.text].push_back(point);
    }
    Strings all;
    for (const auto& each : by_server) all.push_back(describe_use(each.second));
    return all;
  }

  StringMap builds(const Point& point) override {
    StringMap all = {{kRigBuild, checksums_.of("/proc/self/exe")},
                     {kServerBuild, point.server.is_existing()
                                        ? existing_.at(point.server.dsn.content).version
                                        : checksums_.of(clusters_.installation(point).postgres())}};
    if (point.runs_pgbench()) all[kPgbenchRelease] = checksums_.of(clusters_.pgbench().path());
    return all;
  }

  std::unique_ptr<Trial> start(const Point& point, std::uint32_t seed) override {
    const auto shared = shared_.find(crowd_of(point));
    std::shared_ptr<Crowd> crowd = shared == shared_.end() ? nullptr : shared->second.crowd.lock();
    if (!crowd) crowd = gather(point, shared == shared_.end() ? point : shared->second.all, seed);
    if (shared != shared_.end()) shared->second.crowd = crowd;
    return start_real_trial(loop_, crowd, clusters_.makers_for(point).pgbench, point, seed);
  }

 private:
  struct Shared {
    Point all;  // with every sharer's active groups, which the server must have room for
    int points = 0;
    std::weak_ptr<Crowd> crowd;
  };

  struct Known {
    Address address;
    std::string version;
  };

  std::shared_ptr<Crowd> gather(const Point& point, const Point& sizes, std::uint32_t seed) {
    if (!point.server.is_existing()) return clusters_.gather(point, point, sizes, seed);
    const TableMakers makers = clusters_.makers_for(point);
    return std::make_shared<Crowd>(
        loop_, use_existing(loop_, existing_.at(point.server.dsn.content).address, point), nullptr,
        makers.pgbench, point, seed, [&](Admin& admin) {
          if (!tables_of(point).empty()) make_tables(makers, admin, point);
        });
  }

  std::string check_existing(const Point& point) {
    const Value& dsn = point.server.dsn;
    try {
      Known& known = existing_[dsn.content];
      if (known.address.empty())
        known.address = direct_address(loop_, dsn.content, point.measure.timeout);
      if (std::exchange(asked_dsn_, dsn.content) != dsn.content || !asked_) {
        asked_.emplace(loop_, known.address, point.measure.timeout);
        known.version = asked_->query("SELECT pg_catalog.version()")[0][0];
        check_rights(*asked_);
      }
      std::string why = unsupported_on_existing(*asked_, point);
      if (why.empty()) check_free_slots(*asked_, point);
      return why;
    } catch (const PointFailure& failure) {
      throw Refusal("server.dsn: cannot use " + in_quotes(dsn.text) + ": " + failure.what());
    }
  }

  EventLoop& loop_;
  Checksums checksums_;
  Clusters clusters_;
  std::map<std::string, Known> existing_;  // by DSN
  std::optional<Connection> asked_;        // the last of those, until all points are checked
  std::string asked_dsn_;
  std::map<Strings, int> copies_;  // that will be made of each template
  std::map<std::string, Shared> shared_;
};

}  // namespace

EngineKind postgres_engine() {
  return {{"postgres", {.origin = "real", .runs_postgres = true}}, make_engine_of<Postgres>};
}

}  // namespace rig
