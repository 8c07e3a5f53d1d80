#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rig/scenario/point.h"
#include "rig/scenario/published.h"

namespace rig {

// A checked scenario, with its sweep spelt out.
struct Scenario {
  std::string name;
  std::string description;
  std::vector<Axis> axes;     // `case` first, if there are cases
  std::vector<Point> points;  // in sweep order: the last axis varies fastest
  Published published;
  std::optional<std::uint32_t> seed;
  std::vector<std::string> warnings;
  std::map<std::string, std::string> baselines;  // for a case, the one that it is compared with
};

}  // namespace rig
