#pragma once

// What a point asks of the simulator.

#include "procarray/cluster.h"
#include "rig/engines/emulated_config.h"
#include "rig/engines/simulator/model/hardware.h"

namespace rig::sim {

// No result may depend on the host, so the choice of a kernel is not left to its CPU.
inline procarray::Config simulated_config(const Point& point) {
  procarray::Config config = config_for(point);
  if (config.simd == "auto") config.simd = "avx2";
  return config;
}

// With room to align each segment.
inline std::size_t address_space_for(const procarray::Config& config) {
  return procarray::Cluster::address_space(config) + (64 << 20);
}

struct SimulatedMachine {
  explicit SimulatedMachine(const Point& point)
      : model(parse_machine(point.machine.model.content, point.machine.model.text)),
        assumed(assume_the_rest(model)),
        threads(point.machine.cores > 0 ? point.machine.cores : model.all_threads()) {}

  MachineModel model;
  Strings assumed;
  int threads;
};

}  // namespace rig::sim
