#pragma once

#include <string>

namespace rig {

// A connection string without its secrets. Throws Refusal, with no part of the string in the
// message, if libpq cannot parse it or if it leaves the choice of server to a default.
std::string redacted_dsn(const std::string& dsn);

}  // namespace rig
