#include "rig/engines/postgres/clusters.h"

#include <fmt/format.h>

#include "rig/engines/servers.h"

namespace rig {

void Clusters::expect(const Point& point) {
  if (!point.server.bindir.content.empty()) bindirs_.insert(point.server.bindir.content);
}

Path Clusters::bindir_of(const Point& point) {
  const std::string& given = point.server.bindir.content;
  return given.empty() ? default_bindir() : Path(given);
}

Installation& Clusters::installation_in(const Path& bindir) {
  return installations_.try_emplace(bindir, loop_, bindir).first->second;
}

Pgbench& Clusters::pgbench() {
  if (!pgbench_) pgbench_.emplace(loop_, std::vector(bindirs_.begin(), bindirs_.end()));
  return *pgbench_;
}

TableMakers Clusters::makers_for(const Point& point) {
  if (has_setup(point) && !psql_)
    psql_.emplace(loop_, std::vector(bindirs_.begin(), bindirs_.end()));
  return {point.runs_pgbench() ? &pgbench() : nullptr, has_setup(point) ? &*psql_ : nullptr};
}

std::shared_ptr<Crowd> Clusters::gather(const Point& point, const Point& tables, const Point& sizes,
                                        std::uint32_t seed, const ServerVariant& variant) {
  const TableMakers makers = makers_for(tables);
  Installation& binaries = installation(point);
  const Templates::Template* made =
      tables_of(tables).empty() ? nullptr
                                : &templates_.get(binaries, makers, tables, variant.skipped_oids);
  std::unique_ptr<Server> server = start_throwaway(
      loop_, variant.installation != nullptr ? *variant.installation : binaries, sizes,
      made != nullptr ? made->data
                      : binaries.pristine_data(point.measure.timeout, wants_checksums(point)),
      variant.before_exec);
  std::unique_ptr<Server> standby =
      point.has_standby ? start_standby(loop_, binaries, sizes, *server) : nullptr;
  for (Server* each : {server.get(), standby.get()}) {
    if (each != nullptr && made != nullptr && !made->database.empty())
      each->use_database(made->database);
  }
  return std::make_shared<Crowd>(
      loop_, std::move(server), std::move(standby), makers.pgbench, point, seed, [&](Admin& admin) {
        made != nullptr ? warm_tables(admin, tables) : admin.skip_oids(variant.skipped_oids);
      });
}

std::string Clusters::unsupported(const Point& point) {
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
std::string Clusters::check_own_server(const Point& point, const std::string& table) {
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

}  // namespace rig
