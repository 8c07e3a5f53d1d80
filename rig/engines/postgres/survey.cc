#include "rig/engines/postgres/survey.h"

#include "rig/base/errors.h"
#include "rig/engines/postgres/connection.h"
#include "rig/scenario/dsn.h"

namespace rig {
namespace {

constexpr Nanos kTimeout = 15 * kSecond;

// Background processes have no database or no user, and a parallel worker has no client. Anybody
// may see a session's xid and xmin.
constexpr char kClients[] = R"(
  SELECT count(*) FILTER (WHERE is_active), count(*) FILTER (WHERE has_xid AND NOT is_active),
         count(*) FILTER (WHERE NOT has_xid AND NOT is_active), count(*) FILTER (WHERE is_hidden)
  FROM (SELECT backend_xid IS NOT NULL AS has_xid, is_hidden,
               CASE WHEN is_hidden THEN backend_xmin IS NOT NULL ELSE state = 'active' END AS is_active
        FROM pg_stat_activity, LATERAL (SELECT coalesce(state, 'disabled') = 'disabled') AS s (is_hidden)
        WHERE datid IS NOT NULL AND usesysid IS NOT NULL AND pid <> pg_backend_pid()
          AND (is_hidden OR client_port IS NOT NULL)) AS clients)";

}  // namespace

Survey survey_server(const std::string& dsn, const Strings& settings) {
  const std::string shown = redacted_dsn(dsn);
  forget_libpq_environment(/*keeps_credentials=*/true);
  EventLoop loop;
  try {
    Address address = Address::from_dsn(dsn);
    address["fallback_application_name"] = "connrig advise";
    Connection session(loop, address.pinned(loop, 4 * kTimeout), kTimeout);
    Survey survey{session.version()};
    session.query(
        "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY; SET LOCAL search_path = pg_catalog");
    for (const Strings& row : session.query(
             "SELECT name, setting FROM pg_settings WHERE name = ANY (string_to_array($1, ','))",
             {join(settings, ",")}))
      survey.settings[row[0]] = row[1];
    const Strings counts = session.query(kClients).at(0);
    session.query("ROLLBACK");
    survey.active = std::stoll(counts[0]);
    survey.open = std::stoll(counts[1]);
    survey.idle = std::stoll(counts[2]);
    survey.hidden = std::stoll(counts[3]);
    return survey;
  } catch (const PointFailure& failure) {
    throw Refusal("cannot use " + in_quotes(shown) + ": " + failure.what() +
                  "; check it with psql, or give the server's file to --conf");
  }
}

}  // namespace rig
