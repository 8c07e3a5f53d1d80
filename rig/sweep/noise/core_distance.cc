#include "rig/sweep/noise/core_distance.h"

#include <algorithm>

#include "rig/base/cpus.h"
#include "rig/measure/core_to_core.h"
#include "rig/scenario/machine_model.h"

namespace rig {
namespace {

std::vector<int> cpus_of(const Point& point) {
  std::vector<int> cpus;
  for (const Group& group : point.groups) {
    if (group.is_idle()) continue;
    for (const int cpu : !group.cpus.empty() ? group.cpus : allowed_cpus()) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace

std::optional<double> core_to_core_ns(const Point& point) {
  if (point.active_backends() < 2 || point.server.is_existing()) return std::nullopt;
  if (point.origin == kReal && point.runs_pgbench()) return std::nullopt;  // it is running already
  const std::vector<int> cpus = cpus_of(point);
  const auto [first, last] = std::ranges::minmax(cpus);
  if (first == last) return std::nullopt;
  return core_to_core_ns(first, last);
}

Point at_distance_of(const Repetition& emulated, Point point) {
  const double distance =
      (number_in(emulated.usage, kCoreToCore) + number_in(emulated.usage, kCoreToCoreAfter)) / 2;
  if (std::isnan(distance)) return point;
  MachineModel machine = parse_machine(point.machine.model.content, point.machine.model.text);
  machine.near = distance;
  point.machine.model.content = point.settings.at("machine.model").content = to_toml(machine);
  return point;
}

}  // namespace rig
