#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "rig/base/checksums.h"
#include "rig/base/errors.h"
#include "rig/engines/engine.h"
#include "rig/engines/postgres/crowd.h"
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
  if (point.measure.together.empty() || point.server.is_existing() || point.backends() == point.active_backends())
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
  explicit Postgres(EventLoop& loop) : loop_(loop), templates_(loop) { remove_abandoned_scratch(); }

  void look_ahead(const std::vector<const Point*>& points) override {
    forget_libpq_environment(std::ranges::any_of(
        points, [](const Point* point) { return point->server.is_existing(); }));
    for (const Point* point : points) {
      if (!point->server.bindir.content.empty()) bindirs_.insert(point->server.bindir.content);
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
            point.server.is_existing() ? check_existing(point) : check_throwaway(point);
        !why.empty())
      return why;
    makers_for(point);  // so that a missing program is refused now
    return point.runs_pgbench() ? pgbench().unsupported(point) : "";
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
    StringMap all = {
        {kRigBuild, checksums_.of("/proc/self/exe")},
        {kServerBuild, point.server.is_existing() ? existing_.at(point.server.dsn.content).version
                                                  : checksums_.of(installation(point).postgres())}};
    if (point.runs_pgbench()) all[kPgbenchRelease] = checksums_.of(pgbench().path());
    return all;
  }

  std::unique_ptr<Trial> start(const Point& point, std::uint32_t seed) override {
    const auto shared = shared_.find(crowd_of(point));
    std::shared_ptr<Crowd> crowd = shared == shared_.end() ? nullptr : shared->second.crowd.lock();
    if (!crowd) crowd = gather(point, shared == shared_.end() ? point : shared->second.all, seed);
    if (shared != shared_.end()) shared->second.crowd = crowd;
    return start_real_trial(loop_, crowd, makers_for(point).pgbench, point, seed);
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

  static Path bindir_of(const Point& point) {
    const std::string& given = point.server.bindir.content;
    return given.empty() ? default_bindir() : Path(given);
  }

  Installation& installation(const Point& point) {
    const Path bindir = bindir_of(point);
    return installations_.try_emplace(bindir, loop_, bindir).first->second;
  }

  // One for all points, so that a comparison is of servers alone.
  Pgbench& pgbench() {
    if (!pgbench_) pgbench_.emplace(loop_, std::vector(bindirs_.begin(), bindirs_.end()));
    return *pgbench_;
  }

  TableMakers makers_for(const Point& point) {
    if (has_setup(point) && !psql_)
      psql_.emplace(loop_, std::vector(bindirs_.begin(), bindirs_.end()));
    return {point.runs_pgbench() ? &pgbench() : nullptr, has_setup(point) ? &*psql_ : nullptr};
  }

  std::shared_ptr<Crowd> gather(const Point& point, const Point& sizes, std::uint32_t seed) {
    const bool has_tables = !tables_of(point).empty();
    const TableMakers makers = makers_for(point);
    if (point.server.is_existing()) {
      return std::make_shared<Crowd>(
          loop_, use_existing(loop_, existing_.at(point.server.dsn.content).address, point),
          nullptr, makers.pgbench, point, seed, [&](Admin& admin) {
            if (has_tables) make_tables(makers, admin, point);
          });
    }
    Installation& binaries = installation(point);
    const Templates::Template* made =
        has_tables ? &templates_.get(binaries, makers, point) : nullptr;
    std::unique_ptr<Server> server = start_throwaway(
        loop_, binaries, sizes,
        has_tables ? made->data
                   : binaries.pristine_data(point.measure.timeout, wants_checksums(point)));
    std::unique_ptr<Server> standby =
        point.has_standby ? start_standby(loop_, binaries, sizes, *server) : nullptr;
    for (Server* each : {server.get(), standby.get()}) {
      if (each != nullptr && has_tables && !made->database.empty())
        each->use_database(made->database);
    }
    return std::make_shared<Crowd>(loop_, std::move(server), std::move(standby), makers.pgbench,
                                   point, seed, [&](Admin& admin) {
                                     if (has_tables) warm_tables(admin, point);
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

  std::string check_throwaway(const Point& point) {
    const Installation& binaries = installation(point);
    if (std::string why = unsupported_on_any_server(point, binaries.version()); !why.empty())
      return why;
    wants_checksums(point);  // it refuses a bad value
    if (!point.has_standby) return check_own_server(point, "server");
    if (!is_file(binaries.bindir() / "pg_basebackup"))
      return "standby.enabled: there is no pg_basebackup in " + binaries.bindir().string() +
             "; install it there";
    const std::string why = check_own_server(point.primary(), "server");
    return why.empty() ? check_own_server(point.standby(), "standby") : why;
  }

  // For a point with one server, whose keys are in that table.
  std::string check_own_server(const Point& point, const std::string& table) {
    const Installation& binaries = installation(point);
    const std::int64_t needed = point.backends() + spare_slots(point);
    if (point.server.max_connections > 0 && point.server.max_connections < needed) {
      return fmt::format("{}.max_connections: with the rig's own checks, a real server needs {}",
                         table, needed);
    }
    for (const auto& [name, value] : point.server.settings) {
      const std::string key = table + ".settings." + name;
      if (lower(name) == "data_checksums") continue;  // see wants_checksums()
      if (is_reserved_setting(name)) return key + ": the rig sets this, to keep the server private";
      if (point.settings.given("server." + lower(name)))
        return key + ": " + table + "." + lower(name) + " is set too; keep one";
      const auto [verdict, is_new] =
          objections_.try_emplace({binaries.postgres(), name, value.content});
      if (is_new) verdict->second = binaries.objection_to(name, value.content);
      if (!verdict->second.empty()) return key + ": " + verdict->second;
    }
    return "";
  }

  EventLoop& loop_;
  Checksums checksums_;
  std::map<Path, Installation> installations_;
  std::map<std::string, Known> existing_;  // by DSN
  std::optional<Connection> asked_;        // the last of those, until all points are checked
  std::string asked_dsn_;
  std::map<Strings, std::string> objections_;
  std::set<Path> bindirs_;
  std::optional<Pgbench> pgbench_;
  std::optional<Psql> psql_;
  Templates templates_;
  std::map<Strings, int> copies_;  // that will be made of each template
  std::map<std::string, Shared> shared_;
};

}  // namespace

EngineKind postgres_engine() {
  return {{"postgres", {.origin = "real", .runs_postgres = true}}, make_engine_of<Postgres>};
}

}  // namespace rig
