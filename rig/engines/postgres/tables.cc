#include "rig/engines/postgres/tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "rig/base/errors.h"
#include "rig/run/workloads/setup.h"
#include "rig/run/workloads/workloads.h"

namespace rig {
namespace {

namespace fs = std::filesystem;

const Group* group_with_tables(const Point& point) {
  const auto found = std::ranges::find_if(
      point.groups, [](const Group& group) { return group.needs.pgbench.scale > 0; });
  return found == point.groups.end() ? nullptr : &*found;
}

// pgbench -i, without an address.
std::optional<PgbenchJob> initialisation_for(const Point& point) {
  const Group* group = group_with_tables(point);
  if (group == nullptr) return std::nullopt;
  PgbenchJob job{.key = "groups." + group->name + ".scale",
                 .options = {"-i", "-q", "-s", std::to_string(group->needs.pgbench.scale)}};
  if (group->needs.pgbench.partitions > 0)
    job.options.push_back(fmt::format("--partitions={}", group->needs.pgbench.partitions));
  return job;
}

// Somebody's own server has the roles that it has.
void make_roles(Admin& admin, const Point& point) {
  std::vector<Script> setups;
  for (const Group& group : point.groups)
    std::ranges::move(setup_of(group), std::back_inserter(setups));
  for (const std::string& role :
       point.server.is_existing() ? std::set<std::string>() : roles_needed_by(setups)) {
    admin.session().query(fmt::format(
        "DO $rig$ BEGIN CREATE ROLE {} LOGIN {}; EXCEPTION WHEN duplicate_object THEN END $rig$",
        role, role == "postgres" ? "SUPERUSER" : ""));
  }
}

// A small server that keeps little WAL, which every repetition would copy. Only a user's `setup`
// may need the user's settings.
Point builder_for(const Point& point) {
  Point builder = point;
  builder.has_standby = false;
  std::erase_if(builder.groups, [](const Group& group) {
    return !group.needs.pgbench.is_run && setup_of(group).empty();
  });
  for (Group& group : builder.groups) {
    group.count = 2;  // a session of psql may start before the last has gone
    group.is_on_standby = false;
    group.needs.job.reconnects = false;
    group.needs.sizes.locks = 1000 + 8 * group.needs.pgbench.partitions;
  }
  builder.server = {.shared_buffers = 16384,
                    .settings = has_setup(point) ? point.server.settings : Settings()};
  // A `setup` gets at least the lock table that the point's own server has.
  if (point.server.max_locks_per_transaction > 0) {
    builder.groups.front().needs.sizes.locks +=
        point.server.max_locks_per_transaction * (point.backends() + 30);
  }
  if (!has_setup(point)) builder.server.settings["wal_level"].content = "minimal";
  builder.server.settings["min_wal_size"].content = "32MB";
  builder.server.settings["max_wal_size"].content = "48MB";
  return builder;
}

}  // namespace

bool has_setup(const Point& point) {
  return std::ranges::any_of(point.groups,
                             [](const Group& group) { return group.has(setup_key()); });
}

Strings tables_of(const Point& point) {
  Strings all = initialisation_for(point).value_or(PgbenchJob()).options;
  for (const Group& group : point.groups) {
    const std::string& setup = group[setup_key()].content;
    if (setup.empty()) continue;
    all.push_back(setup);
    // A variable that it never names makes no other tables, unless a file that it includes does.
    std::ranges::copy_if(variables_of(group), std::back_inserter(all),
                         [&](const std::string& variable) {
                           return setup.find(split(variable, '=').front()) != std::string::npos ||
                                  setup.find("\\i") != std::string::npos;
                         });
  }
  if (!all.empty() && wants_checksums(point)) all.emplace_back("checksums");
  if (!has_setup(point)) return all;
  for (const auto& [name, value] : point.server.settings) all.push_back(name + "=" + value.content);
  return all;
}

std::int64_t scale_of(const Point& point) {
  const Group* group = group_with_tables(point);
  return group == nullptr ? 0 : group->needs.pgbench.scale;
}

std::string make_tables(const TableMakers& makers, Admin& admin, const Point& point) {
  constexpr double kScalePerTimeout = 50;
  const Nanos timeout =
      std::min(1e18, point.measure.timeout * (1 + scale_of(point) / kScalePerTimeout));
  if (std::optional<PgbenchJob> job = initialisation_for(point)) {
    job->address = admin.address_for("tables");
    if (!Pgbench::await_end(*job, *makers.pgbench->start(*job), now() + timeout))
      throw PointFailure(job->key +
                         ": it has not ended; if it is only slow, raise measure.timeout");
  }
  std::string database;
  if (!has_setup(point)) return database;
  make_roles(admin, point);
  for (const Group& group : point.groups) makers.psql->run_setup(group, admin, timeout, database);
  return database;
}

// A sequential scan of a large table keeps to a small ring of buffers, and an index scan does not.
void warm_tables(Admin& admin, const Point& point) {
  Strings requests;
  for (const Strings& row : admin.session().query(
           "SELECT oid::regclass FROM pg_class WHERE relkind = 'r' AND oid >= 16384 AND "
           "relname NOT LIKE 'pgbench\\_accounts%' AND pg_relation_size(oid) / 8192 < $1::bigint / "
           "4",
           {std::to_string(admin.pool_pages())})) {
    requests.push_back("SELECT count(*) FROM ONLY " + row[0]);
  }
  // A `setup` may have changed the accounts in any way.
  if (scale_of(point) > 0) {
    requests.push_back(fmt::format(
        "DO $$ BEGIN SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; "
        "PERFORM count(abalance) FROM pgbench_accounts WHERE aid <= {:.0f}; "
        "EXCEPTION WHEN undefined_table OR undefined_column THEN NULL; END $$",
        100'000 * std::min<double>(scale_of(point), admin.pool_pages() / kPagesPerScale)));
  }
  admin.set_up(requests);
}

// They may take up to a third of the room that there would be without them.
void Templates::make_room() {
  constexpr std::size_t kMost = 64;
  const auto are_too_many = [&] {
    double bytes = 0;
    for (const auto& each : templates_) bytes += each.second.bytes;
    return templates_.size() >= kMost || 2 * bytes > fs::space(scratch_root()).available;
  };
  while (are_too_many()) templates_.erase(templates_.begin());
}

const Templates::Template& Templates::get(Installation& installation, const TableMakers& makers,
                                          const Point& point, int skipped_oids) {
  const std::tuple key(installation.postgres(), tables_of(point), skipped_oids);
  if (templates_.contains(key)) return templates_.at(key);
  make_room();
  const Point builder = builder_for(point);
  Template made{
      start_throwaway(loop_, installation, builder,
                      installation.pristine_data(point.measure.timeout, wants_checksums(point)))};
  {
    Admin admin(loop_, *made.server, builder);
    admin.skip_oids(skipped_oids);
    made.database = make_tables(makers, admin, point);
  }
  made.data = made.server->shut_down(point.measure.timeout);
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(made.data))
    made.bytes += file.is_regular_file() ? file.file_size() : 0;
  return templates_.emplace(key, std::move(made)).first->second;
}

}  // namespace rig
