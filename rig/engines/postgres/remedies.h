#pragma once

#include <string>

namespace rig {

inline constexpr char kNoAnswer[] =
    "the server does not answer; if it is only slow, raise measure.timeout";
inline constexpr char kBehindAPooler[] =
    "a pooler such as pgbouncer stands before the server, and the rig's sessions would be neither "
    "backends of their own nor confined to its schema; give the server's own host and port";

// The server's or libpq's message on one line, with a remedy where one is known. A server may speak
// any language, so give its SQLSTATE if there is one.
std::string explain_error(const std::string& message, const std::string& sqlstate = "");

}  // namespace rig
