#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "procarray/options.h"

namespace procarray {

// "9.1" to "19", then "next": 18 with the designs that go past PostgreSQL.
std::vector<std::string_view> releases();

// The designs and layout details of a release's last minor version. Throws std::invalid_argument
// for an unknown one.
Config release_preset(std::string_view release);

// Both take a server_version_num. "9.6" for 90624, "13" for 130004.
std::string release_of(int version);
// What that very version has, or nothing if its release is not known.
std::optional<Config> version_preset(int version);

// For Cluster::add_standby(): the primary's sizes and designs as recovery has them, with one more
// slot, which is the startup process's.
Config standby_config(const Config& primary);

}  // namespace procarray
