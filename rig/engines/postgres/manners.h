#pragma once

// What the rig makes sure of before it uses somebody's own server. Nothing here writes there, and
// the checks throw PointFailure.

#include <string>
#include <vector>

#include "rig/engines/postgres/connection.h"
#include "rig/scenario/point.h"

namespace rig {

// The one server that a DSN leads to, with its timeouts and its default isolation level
// overridden. It must not be a pooler.
Address direct_address(EventLoop& loop, const std::string& dsn, Nanos timeout);
// That the role can make a schema there, and run PL/pgSQL.
void check_rights(Connection& session);
// That the server, the database and the role each have a slot for each of the point's sessions,
// and then some left for others.
void check_free_slots(Connection& session, const Point& point);

// What these points will take from their server, in a sentence or two.
std::string describe_use(const std::vector<const Point*>& points);

}  // namespace rig
