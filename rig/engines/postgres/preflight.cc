#include "rig/engines/postgres/preflight.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "rig/base/errors.h"
#include "rig/base/units.h"
#include "rig/scenario/limits.h"

namespace rig {
namespace {

// A server, a database or a role may set these, and any of them could end a crowd or a clean-up.
struct Timeout {
  const char* name;
  int since;  // as server_version_num
};
constexpr Timeout kTimeouts[] = {{"statement_timeout", 0},
                                 {"lock_timeout", 0},
                                 {"idle_in_transaction_session_timeout", 90600},
                                 {"idle_session_timeout", 140000},
                                 {"transaction_timeout", 170000}};

// Each limit that holds for this role: whose it is, how to raise it, its size, and the slots in
// use. Background processes have no database, or no user. This session's slot is ours, and from 12
// a WAL sender has one of its own.
constexpr char kSlotLimits[] = R"(
  WITH others AS (SELECT datid, usesysid FROM pg_stat_activity
                  WHERE datid IS NOT NULL AND usesysid IS NOT NULL AND pid <> pg_backend_pid()
                    AND (current_setting('server_version_num')::int < 120000
                         OR pid NOT IN (SELECT pid FROM pg_stat_replication)))
  SELECT 'the server', 'max_connections',
         sum(CASE name WHEN 'max_connections' THEN setting::int ELSE -setting::int END),
         (SELECT count(*) FROM others)
  FROM pg_settings
  WHERE name IN ('max_connections', 'superuser_reserved_connections', 'reserved_connections')
  UNION ALL
  SELECT format('the role %I', rolname), 'CONNECTION LIMIT', rolconnlimit,
         (SELECT count(*) FROM others WHERE usesysid = r.oid)
  FROM pg_roles r WHERE rolname = session_user AND rolconnlimit >= 0 AND NOT rolsuper
  UNION ALL
  SELECT format('the database %I', datname), 'CONNECTION LIMIT', datconnlimit,
         (SELECT count(*) FROM others WHERE datid = d.oid)
  FROM pg_database d, pg_roles
  WHERE datname = current_database() AND datconnlimit >= 0 AND rolname = session_user
    AND NOT rolsuper)";

// The first obstacle, or an empty text.
constexpr char kObstacle[] = R"(
  SELECT CASE
    WHEN pg_is_in_recovery()
      THEN 'it is a standby, or still in recovery, and the rig must make a schema; name the primary'
    WHEN current_setting('transaction_read_only')::bool
      THEN 'its transactions are read-only, and the rig must make a schema; use a role and a '
           'database without default_transaction_read_only'
    WHEN NOT has_database_privilege(current_database(), 'CREATE')
      THEN format('the role may not make a schema; have the database''s owner run GRANT CREATE ON '
                  'DATABASE %I TO %I', current_database(), current_user)
    WHEN NOT EXISTS (SELECT 1 FROM pg_language WHERE lanname = 'plpgsql')
      THEN 'the database lacks PL/pgSQL; have its owner run CREATE EXTENSION plpgsql'
    WHEN NOT (SELECT has_language_privilege(oid, 'USAGE') FROM pg_language WHERE lanname = 'plpgsql')
      THEN format('the role may not use PL/pgSQL; have a superuser run GRANT USAGE ON LANGUAGE '
                  'plpgsql TO %I', current_user)
    ELSE '' END)";

// The most at once, or for xids, the sum.
struct Use {
  void add(const Point& point) {
    constexpr double kBytesPerScale = 16 << 20;
    constexpr double kCatalogBytes = 2048;  // of one object
    const double repeats = point.measure.repeats;
    double its_locks = 0;
    double its_bytes = 0;
    double scale = 0;
    for (const Group& group : point.groups) {
      const Needs& needs = group.needs;
      const double count = group.count;
      if (!group.is_idle() || needs.holds.locks)
        its_locks += count * (needs.sizes.locks + needs.sizes.objects);
      its_bytes +=
          count * (1.0 * needs.sizes.blocks * kPageBytes + needs.sizes.relations * kPageBytes +
                   needs.sizes.objects * kCatalogBytes);
      scale = std::max<double>(scale, needs.pgbench.scale);
      xids += repeats * (needs.sizes.span + count * (needs.sizes.relations +
                                                     needs.holds.xid * (1 + needs.sizes.subxids)));
      holds_back_vacuum |= needs.holds.xid || needs.holds.snapshot || needs.holds.one_snapshot;
      runs_a_script |=
          needs.server.writes == Needs::kPerhaps || group.keys.contains("connection_setup");
      if (group.is_idle() || needs.server.writes == Needs::kNever) continue;
      const double seconds = repeats * point.measure.duration / kSecond;
      if (!group.is_timed()) {
        xids += repeats * count * needs.job.operations;
      } else if (group.rate > 0) {
        xids += group.rate * seconds * (1 + needs.sizes.subxids);
      } else {
        writing_seconds += seconds;
      }
    }
    connections = std::max<double>(connections, point.backends() + spare_slots(point));
    locks = std::max(locks, its_locks);
    bytes = std::max(bytes, its_bytes + scale * kBytesPerScale);
    xids += 3 * repeats;  // for the schema
  }

  double connections = 0;
  double locks = 0;
  double bytes = 0;
  double xids = 0;
  double writing_seconds = 0;
  bool holds_back_vacuum = false;
  bool runs_a_script = false;
};

}  // namespace

Address direct_address(EventLoop& loop, const std::string& dsn, Nanos timeout) {
  Address address = Address::from_dsn(dsn).pinned(loop, timeout);
  const int version = Connection(loop, address, timeout).version();
  for (const Timeout& each : kTimeouts) {
    if (version >= each.since) address.add_setting(each.name, "0");
  }
  // Under a stricter level, a whole batch of statements would share one snapshot.
  address.add_setting("default_transaction_isolation", "read committed");
  // A pooler makes up the process id that it gives a client.
  Connection session(loop, address, timeout);
  if (session.query("SELECT pg_catalog.pg_backend_pid()")[0][0] != std::to_string(session.pid()))
    throw PointFailure(kBehindAPooler);
  return address;
}

void check_rights(Connection& session) {
  if (const std::string obstacle = session.query(kObstacle)[0][0]; !obstacle.empty())
    throw PointFailure(printable(obstacle));
}

void check_free_slots(Connection& session, const Point& point) {
  const std::int64_t needed = point.backends() + spare_slots(point);
  for (const Strings& limit : session.query(kSlotLimits)) {
    const std::int64_t free = std::stoll(limit[2]) - std::stoll(limit[3]);
    const std::int64_t left = point.server.leave_free.value_or(std::stoll(limit[2]) / 10);
    if (needed + left <= free) continue;
    throw PointFailure(
        fmt::format("the point needs {} connections, and {} has {} free slots{}; lower the counts, "
                    "or raise its {}{}",
                    needed, printable(limit[0]), free,
                    left > 0 ? fmt::format(", with {} to be left for others", left) : "", limit[1],
                    needed <= free ? ", or lower server.leave_free" : ""));
  }
}

std::string describe_use(const std::vector<const Point*>& points) {
  Use use;
  for (const Point* point : points) use.add(*point);
  std::string text = fmt::format(
      "On the server at {}, the sweep uses up to {}, about {} and {} of tables at once, and about "
      "{} in all",
      printable(points.front()->server.dsn.text), count_of(use.connections, "connection"),
      count_of(use.locks, "lock"), format_bytes(use.bytes), count_of(std::ceil(use.xids), "xid"));
  if (use.writing_seconds > 0) {
    text += fmt::format(
        ", besides those of {} of writing without a pause, which can be 300,000 a second on each "
        "core",
        format_time(use.writing_seconds * kSecond));
  }
  return text + ". WAL comes on top" +
         (use.runs_a_script ? ", and so does what your scripts take." : ".") +
         (use.holds_back_vacuum ? " Its open transactions hold back vacuum while they last." : "");
}

}  // namespace rig
