#include "procarray/releases.h"

#include <algorithm>
#include <stdexcept>

#include "procarray/option_values.h"

namespace procarray {

std::vector<std::string_view> releases() {
  return {"9.1", "9.2", "9.3", "9.4", "9.5", "9.6", "10", "11",  "12",
          "13",  "14",  "15",  "16",  "17",  "18",  "19", "next"};
}

Config release_preset(std::string_view name) {
  Config config;
  const auto apply = [&](std::string_view release) {
    for (const Option& option : kOptions) {
      if (const std::string value = changed_in(option, release); !value.empty())
        set_value(option, config, value);
    }
  };
  if (name == "next") {
    config = release_preset("18");
    apply(name);
    return config;
  }
  for (const std::string_view release : releases()) {
    apply(release);
    if (release == name) return config;
  }
  throw std::invalid_argument("no release is called '" + std::string(name) +
                              "'; choose 9.1 to 19, or next");
}

std::string release_of(int version) {
  const std::string major = std::to_string(version / 10000);
  return version >= 100000 ? major : major + "." + std::to_string(version / 100 % 100);
}

std::optional<Config> version_preset(int version) {
  if (std::ranges::count(releases(), release_of(version)) == 0) return std::nullopt;
  Config config = release_preset(release_of(version));
  // These minors, of February 2024, were the first of their releases to have the fix.
  for (const int first_fixed : {120018, 130014, 140011, 150006}) {
    if (version / 10000 == first_fixed / 10000 && version < first_fixed)
      config.lwlock_dequeue = "linear";
  }
  return config;
}

}  // namespace procarray
