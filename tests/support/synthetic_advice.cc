#include "tests/support/synthetic_advice.h"

#include "rig/engines/servers.h"
#include "rig/studies/advise/ask.h"

namespace tests {

using namespace rig;

Question sample_question() {
  return {.origins = {{"release", "--release"}, {"shared_buffers", "postgresql.conf:3"}},
          .setups = {{.release = "16",
                      .shared_buffers = std::int64_t{32} * 131072,
                      .max_connections = 3000,
                      .max_locks_per_transaction = 64,
                      .huge_pages = "try",
                      .idle = 2000,
                      .active = 1,
                      .bindir = default_bindir(),
                      .measured_on = "16",
                      .real = {.shared_buffers = std::int64_t{4} * 131072,
                               .slots = 3000,
                               .crowd = 2900,
                               .clients = 1}}},
          .drop = {.tables = 5000,
                   .partitioned = true,
                   .standby = true,
                   .locks = {{1, 4}, {10, 31}, {100, 301}, {1000, 3001}}}};
}

Run synthetic_advice(const Question& question, const TrueCost& cost) {
  Run run = synthetic_run(advise_scenario(question, {.sets = {"measure.repeats=3"}}), cost);
  for (Repetition& repetition : run.repetitions) {
    const Point& point = run.header.scenario.points[repetition.point];
    const Settings& settings = point.settings;
    repetition.usage.values = {
        {"xids_completed", 0},
        {"shared_bytes", kBytesOfASlot * settings.number("server.max_connections") +
                             kBytesOfABuffer * settings.number("server.shared_buffers")},
        {"backend_bytes.probe", kBytesOfAUsedBackend},
        {"backend_bytes.crowd", kBytesOfANewBackend}};
    const double time = cost(point, repetition.round, 0);
    for (Measurement& measurement : repetition.measurements) {
      if (measurement.group == kReplay) measurement.figures["replay_waited_ns"] = 0;
      if (settings.text("groups.probe.workload") == "drop" && measurement.group != kReplay)
        measurement.figures["parent_locked_ns"] = time * settings.number("groups.probe.batch");
    }
  }
  return run;
}

}  // namespace tests
