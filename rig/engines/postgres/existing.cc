// Somebody's own server, where the rig keeps to one schema that it makes and drops.

#include <fmt/core.h>

#include <csignal>
#include <random>

#include "rig/base/errors.h"
#include "rig/base/log.h"
#include "rig/engines/postgres/server.h"

namespace rig {
namespace {

constexpr Nanos kCleanUpTimeout = 30 * kSecond;

// A few at a time, since all at once could overflow the lock table.
constexpr char kSomeDrops[] = R"(
  SELECT string_agg(statement, ';') FROM (
    SELECT format('DROP TABLE IF EXISTS %I.%I CASCADE', nspname, relname) AS statement
    FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1 AND relkind = 'r'
    UNION ALL
    SELECT format('DROP FUNCTION IF EXISTS %I.%I() CASCADE', nspname, proname)
    FROM pg_proc JOIN pg_namespace n ON n.oid = pronamespace
    WHERE nspname = $1 AND pronargs = 0 AND proname LIKE '%\_functions\_f%'
    LIMIT 100) some_drops)";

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

class Existing final : public Server {
 public:
  Existing(EventLoop& loop, const Point& point)
      : loop_(loop), plain_(direct_address(loop, point, point.measure.timeout)) {
    std::random_device random;
    name_ = fmt::format("connrig_{:08x}{:08x}", random(), random());
    address_ = plain_;
    for (const auto& [name, value] : point.server.settings) {
      address_.add_setting(name, value.content);  // the later of two wins
    }
    address_.add_setting("search_path", name_);
  }

  void make_schema(const Point& point) {
    Connection connection(loop_, plain_, point.measure.timeout);
    check_free_slots(connection, point);
    may_exist_ = true;
    connection.query("CREATE SCHEMA " + quote_name(name_));
  }

  // The whole path is compared, since a name that is not in our schema is looked for in the next.
  void check_schema(Connection& session, const Connection::Done& done) const override {
    session.fetch("SELECT pg_catalog.current_schemas(false)", [=, this](const auto& rows) {
      Strings path = split(rows.at(0).at(0).substr(1, rows[0][0].size() - 2), ',');
      std::erase_if(path, [](const std::string& schema) { return schema.starts_with("pg_temp_"); });
      if (path == Strings{name_}) return done();
      throw PointFailure(fmt::format(
          "a session's search path is {}, not the rig's own schema, so nothing was run in it; "
          "connect to the server itself, with no pooler between",
          in_quotes(join(path, ", "))));
    });
  }

  ~Existing() override {
    try {
      if (may_exist_) drop_schema();
    } catch (const std::exception& error) {
      warn(error.what());
    } catch (const Interrupted& interruption) {
      warn("interrupted");
      raise(interruption.signal);  // for the event loop to find again
    }
  }

 private:
  // The slots of the trial's own sessions take a moment to come free.
  std::unique_ptr<Connection> reconnect() {
    for (const Nanos deadline = now() + 2 * kSecond;;) {
      try {
        return std::make_unique<Connection>(loop_, plain_, kCleanUpTimeout);
      } catch (const PointFailure&) {
        if (now() > deadline) throw;
        loop_.run_until([] { return false; }, now() + 100 * kMillisecond);
      }
    }
  }

  void drop_schema() {
    const std::unique_ptr<Connection> connection = reconnect();
    // A session of ours that is busy has not noticed that we hung up, and may hold locks.
    connection->query(
        "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity "
        "WHERE usename = session_user AND strpos(application_name, $1) = 1",
        {name_});
    for (std::string drops; !(drops = connection->query(kSomeDrops, {name_})[0][0]).empty();) {
      connection->query(drops);
    }
    connection->query("DROP SCHEMA IF EXISTS " + quote_name(name_) + " CASCADE");
  }

  void warn(const std::string& cause) const {
    log_warning(
        fmt::format("the schema {0} may be left on the server ({1}); run DROP SCHEMA {0} CASCADE",
                    name_, cause));
  }

  EventLoop& loop_;
  Address plain_;
  bool may_exist_ = false;
};

}  // namespace

Address direct_address(EventLoop& loop, const Point& point, Nanos timeout) {
  Address address = Address::from_dsn(point.server.dsn.content);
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

void check_free_slots(Connection& connection, const Point& point) {
  // Background processes have no database, or no user. This session's slot is about to be free.
  const std::int64_t free = std::stoll(connection.query(
      "SELECT (SELECT sum(CASE name WHEN 'max_connections' THEN setting::int ELSE -setting::int "
      "END) "
      "FROM pg_settings WHERE name IN "
      "('max_connections', 'superuser_reserved_connections', 'reserved_connections')) - count(*) "
      "FROM pg_stat_activity WHERE datid IS NOT NULL AND usesysid IS NOT NULL "
      "AND pid <> pg_backend_pid()")[0][0]);
  const std::int64_t needed = point.backends() + spare_slots(point);
  if (needed <= free) return;
  throw PointFailure(
      fmt::format("the point needs {} connections, and the server has {} free slots; "
                  "lower the counts, or raise its max_connections",
                  needed, free));
}

std::unique_ptr<Server> use_existing(EventLoop& loop, const Point& point) {
  auto server = std::make_unique<Existing>(loop, point);
  server->make_schema(point);
  return server;
}

}  // namespace rig
