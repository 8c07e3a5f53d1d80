#include "rig/engines/table/engines.h"

#include "rig/run/workloads/workloads.h"

namespace rig {

// Each is defined in its engine's folder.
EngineKind emulator_engine(), postgres_engine(), simulator_engine(), traced_engine();

static const std::vector<EngineKind>& engines() {
  static const std::vector<EngineKind> table = {emulator_engine(), postgres_engine(),
                                                simulator_engine(), traced_engine()};
  return table;
}

const Schema& schema() {
  static const Schema whole = [] {
    std::vector<EngineDescription> of_engines;
    for (const EngineKind& engine : engines()) of_engines.push_back(engine.description);
    std::vector<WorkloadDescription> of_workloads;
    for (const Workload& workload : workloads()) of_workloads.push_back(workload.description);
    return Schema(of_engines, of_workloads);
  }();
  return whole;
}

std::unique_ptr<Engine> make_engine(const std::string& name, EventLoop& loop) {
  return engines()[&schema().engine(name) - schema().engines.data()].make(loop);
}

}  // namespace rig
