#include "rig/engines/emulated_config.h"

#include <algorithm>
#include <bit>
#include <set>

#include "procarray/designs.h"
#include "procarray/option_values.h"
#include "procarray/releases.h"

namespace rig {
namespace {

using procarray::Config;
using procarray::Option;

std::string key_of(std::string_view option) { return "server." + std::string(option); }

const std::string& release_of(const Point& point) {
  return point.server.release.empty() ? point.server.default_release : point.server.release;
}

// What leaves the key without effect at this point, or nothing.
std::string overruled_by(const std::string& key, const Point& point, const Config& config) {
  if (key == "server.default_release" && !point.server.release.empty()) return "server.release set";
  if (key.starts_with("server.settings.")) return "";
  const Option* other = procarray::overruled_by(split(key, '.').back(), config);
  return other == nullptr ? "" : key_of(other->name) + " = " + value_of(*other, config);
}

struct Kernel {
  std::string key;
  std::string name;  // never "auto"
  bool can_run;
};

// One for each chosen design that picks code for the host's CPU.
std::vector<Kernel> chosen_kernels(const Config& config) {
  std::vector<Kernel> kernels;
  for (const procarray::DesignInfo& design : chosen_designs(config)) {
    const procarray::Traits& traits = design.traits;
    if (traits.kernels.empty()) continue;
    std::string name = value_of(procarray::find_option(traits.kernel_option), config);
    if (name == "auto") name = traits.kernels.front();
    kernels.push_back(
        {key_of(traits.kernel_option), name, std::ranges::count(traits.kernels, name) != 0});
  }
  return kernels;
}

}  // namespace

Strings keys_without_effect(const Scenario& scenario) {
  struct Use {
    std::set<std::string> values;
    std::set<std::string> causes;
    bool has_effect = false;
  };
  std::map<std::string, Use> uses;
  for (const Point& point : scenario.points) {
    if (point.origin == kReal) continue;
    const Config config = config_for(point);
    for (const auto& [key, value] : point.settings) {
      if (value.is_default) continue;
      const std::string cause = overruled_by(key, point, config);
      Use& use = uses[key];
      use.has_effect |= cause.empty();
      if (cause.empty()) continue;
      use.values.insert(value.text);
      use.causes.insert(cause);
    }
  }
  Strings warnings;
  for (const auto& [key, use] : uses) {
    const bool is_varied = use.values.size() > 1;
    // default_release is made to give way.
    if (!is_varied && (use.has_effect || key == "server.default_release")) continue;
    warnings.push_back(key + " has no effect with " +
                       list_in_words({use.causes.begin(), use.causes.end()}, "or") +
                       (is_varied ? ", so its variants there differ only by noise" : "") +
                       "; remove it, or choose a design that uses it");
  }
  return warnings;
}

StringMap describe_server(const Point& point, const Config& config) {
  StringMap keys = {{"server.release", release_of(point)}};
  for (const Option& option : procarray::kOptions) {
    if (option.is_scenario_key() && !option.is_emulator_only())
      keys[key_of(option.name)] = value_of(option, config);
  }
  for (const Kernel& kernel : chosen_kernels(config)) keys[kernel.key] = kernel.name;
  return keys;
}

std::string unsupported_on_this_cpu(const Config& config) {
  for (const Kernel& kernel : chosen_kernels(config)) {
    if (!kernel.can_run) return kernel.key + ": this CPU lacks " + kernel.name + "; use auto";
  }
  return "";
}

Config config_for(const Point& point) {
  Config config = procarray::release_preset(release_of(point));
  for (const Option& option : procarray::kOptions) {
    const Value* value = point.settings.given(key_of(option.name));
    if (option.is_scenario_key() && value != nullptr) set_value(option, config, value->text);
  }
  config.nbuffers = point.server.shared_buffers;
  config.huge_pages = point.server.huge_pages;
  config.max_connections =
      std::max({point.server.max_connections, point.backends(), std::int64_t{1}});
  if (const std::uint64_t each = point.server.max_locks_per_transaction; each > 0)
    config.fast_path_groups = std::clamp<int>(std::bit_ceil(each) / 16, 1, 1024);
  std::int64_t locks = config.max_locks;
  std::int64_t subxids = 0;
  for (const Group& group : point.groups) {
    if (!group.is_idle() || group.needs.keeps_locks) locks += group.needs.locks * group.count;
    subxids += group.needs.subxids * group.count;
    config.max_subxids = std::max<int>(config.max_subxids, group.needs.subxids);
    config.pgbench_scale = std::max<int>(config.pgbench_scale, group.needs.scale);
  }
  config.max_locks = std::min<std::int64_t>(locks, INT32_MAX);
  config.max_running_subxids = std::min<std::int64_t>(subxids, 1 << 26);
  return config;
}

}  // namespace rig
