#pragma once

// What an ordinary role can see of a live server. Nothing is written there.

#include <cstdint>
#include <map>
#include <string>

#include "rig/base/text.h"

namespace rig {

struct Survey {
  int version = 0;
  std::map<std::string, std::string> settings;  // in their base units
  // Its clients at one moment, without our own session.
  std::int64_t active = 0;
  std::int64_t open = 0;  // idle in a transaction that has an xid
  std::int64_t idle = 0;
  std::int64_t hidden = 0;  // of all those, whose state we may not see, and tell by their xmin
};

// Throws Refusal, without the password.
Survey survey_server(const std::string& dsn, const Strings& settings);

}  // namespace rig
