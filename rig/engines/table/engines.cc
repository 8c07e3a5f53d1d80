#include "rig/engines/table/engines.h"

#include <algorithm>

#include "rig/engines/emulator/emulator.h"
#include "rig/engines/postgres/postgres.h"
#include "rig/engines/simulator/simulator.h"
#include "rig/workloads/workloads.h"

namespace rig {
namespace {

struct EngineRow {
  const char* name;
  const char* origin;
  std::unique_ptr<Engine> (*make)(EventLoop& loop);
};

constexpr EngineRow kEngines[] = {
    {"emulator", kEmulated, make_emulator},
    {"postgres", kReal, make_postgres},
    {"simulator", kSimulated, make_simulator},
};

}  // namespace

const Schema& schema() {
  static const Schema whole = [] {
    std::vector<EngineDescription> engines;
    for (const EngineRow& engine : kEngines) engines.push_back({engine.name, engine.origin});
    std::vector<WorkloadDescription> descriptions;
    for (const Workload& workload : workloads()) descriptions.push_back(workload.description);
    return Schema(engines, descriptions);
  }();
  return whole;
}

std::unique_ptr<Engine> make_engine(const std::string& name, EventLoop& loop) {
  return std::ranges::find(kEngines, name, &EngineRow::name)->make(loop);
}

}  // namespace rig
