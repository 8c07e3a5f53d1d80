#include "rig/studies/advise/topics.h"

#include <fmt/format.h>

#include <algorithm>

#include "rig/studies/advise/ask.h"

namespace rig {
namespace {

std::string pool_as_typed(std::int64_t pages) {
  constexpr std::int64_t kPerMegabyte = 128;
  if (pages % (1024 * kPerMegabyte) == 0) return fmt::format("{}GB", pages / kPerMegabyte / 1024);
  return pages % kPerMegabyte == 0 ? fmt::format("{}MB", pages / kPerMegabyte)
                                   : std::to_string(pages);
}

Strings command_for(const char* scenario, const Question& question, const Setup& setup,
                    const Strings& sets, const Strings& more) {
  Strings all = {"server.release=" + setup.release,
                 "server.shared_buffers=" + pool_as_typed(setup.shared_buffers),
                 fmt::format("server.max_locks_per_transaction={}", setup.real_locks())};
  if (setup.measured_on == setup.release) all.push_back("server.bindir=" + setup.bindir);
  const auto sweeps_slots = [](const std::string& word) {
    return word.starts_with("server.max_connections");
  };
  if (std::ranges::none_of(more, sweeps_slots))
    all.push_back(
        fmt::format("server.max_connections={}",
                    std::max(setup.max_connections, setup.connections() + kRigsOwnSlots)));
  for (const auto& [name, value] : real_settings(setup, question.drop))
    all.push_back("server.settings." + name + "=" + value);
  all.insert(all.end(), sets.begin(), sets.end());
  Strings command = {"connrig", "run", scenario};
  for (const std::string& each : all) command.insert(command.end(), {"--set", each});
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

}  // namespace

Strings check_of_clients(const Question& question, const Setup& setup, Strings sets,
                         const Strings& more) {
  const bool is_built_in = question.script.empty();
  sets.insert(sets.end(),
              {"groups.client.workload=pgbench",
               "groups.client.script=" + (is_built_in ? "select-only" : question.script),
               "groups.client.protocol=" + (is_built_in ? "prepared" : question.protocol)});
  if (!question.script_setup.empty())
    sets.push_back("groups.client.setup=" + question.script_setup);
  if (setup.is_standby)
    sets.insert(sets.end(), {"standby.enabled=true", "groups.client.on=standby"});
  return command_for("check-connections", question, setup, sets, more);
}

Strings check_of_job(const Question& question, const Setup& setup, Strings sets,
                     const Strings& more) {
  const DropJob& job = question.drop;
  if (job.indexes > 0) sets.push_back(fmt::format("groups.job.indexes={}", job.indexes));
  if (job.toast) sets.emplace_back("groups.job.toast=true");
  if (job.partitioned) sets.emplace_back("groups.job.partitioned=true");
  return command_for("check-drops", question, setup, sets, more);
}

}  // namespace rig
