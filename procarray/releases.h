#pragma once

#include <string_view>
#include <vector>

#include "procarray/config.h"

namespace procarray {

// "9.1" to "19", then "next": 18 with the designs that go past PostgreSQL.
std::vector<std::string_view> releases();

// The designs and layout details of a release. Throws std::invalid_argument for an unknown one.
Config release_preset(std::string_view release);

}  // namespace procarray
