#include "rig/scenario/machine_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "rig/scenario/parse.h"
#include "rig/scenario/toml_file.h"

namespace rig {
namespace {

using Machine = MachineModel;

struct Figure {
  std::string_view key;
  double Machine::*field;
  double least;
  double most;
  // Null if a file must give it. It may use the figures above it.
  double (*assumed)(const Machine&);
  // It is needed only if there are several of these.
  double Machine::*with_several = nullptr;

  bool is_whole() const {
    return key.starts_with("topology.") || key.starts_with("cache_kb.") ||
           field == &Machine::read_then_write;
  }
  bool is_needed(const Machine& machine) const {
    return with_several == nullptr || machine.*with_several > 1;
  }
};

// The plain numbers are what `connrig calibrate` found on an AMD EPYC virtual machine, with three
// exceptions: a read shares a line, an atomic operation holds up all that follows it, and a second
// thread adds 30%.
// clang-format off
constexpr Figure kFigures[] = {
    {"topology.sockets", &Machine::sockets, 1, 64, nullptr},
    {"topology.chiplets", &Machine::chiplets, 1, 64, nullptr},
    {"topology.cores", &Machine::cores, 1, 1024, nullptr},
    {"topology.threads", &Machine::threads, 1, 8, nullptr},
    {"cache_kb.private", &Machine::private_cache_kb, 4, 1 << 16, [](const Machine&) { return 1024.0; }},
    {"cache_kb.shared", &Machine::shared_cache_kb, 4, 1 << 21, [](const Machine&) { return 32768.0; }},
    {"ns.sibling", &Machine::sibling, 0.1, 1e4, nullptr, &Machine::threads},
    {"ns.near", &Machine::near, 1, 1e4, nullptr},
    {"ns.other_chiplet", &Machine::other_chiplet, 1, 1e4, nullptr, &Machine::chiplets},
    {"ns.other_socket", &Machine::other_socket, 1, 1e4, nullptr, &Machine::sockets},
    {"ns.access", &Machine::access, 0.01, 100, [](const Machine&) { return 0.27; }},
    {"ns.atomic", &Machine::atomic, 0.1, 1e3, [](const Machine& m) { return m.sibling > 0 ? m.sibling : 2.8; }},
    {"ns.pause", &Machine::pause, 0.01, 1e3, [](const Machine&) { return 28.0; }},
    {"ns.per_sharer", &Machine::per_sharer, 0.01, 1e3, [](const Machine& m) { return m.access; }},
    {"ns.shared_cache", &Machine::shared_cache, 0.5, 1e4, [](const Machine& m) { return m.near / 2; }},
    {"ns.memory", &Machine::memory, 1, 1e4, [](const Machine&) { return 225.0; }},
    {"ns.memory_in_sequence", &Machine::memory_in_sequence, 0.1, 1e4, [](const Machine&) { return 3.9; }},
    {"ns.system_call", &Machine::system_call, 1, 1e6, [](const Machine&) { return 700.0; }},
    {"ns.context_switch", &Machine::context_switch, 1, 1e6, [](const Machine&) { return 1000.0; }},
    {"ns.wake_call", &Machine::wake_call, 1, 1e6, [](const Machine&) { return 10000.0; }},
    {"ns.wake", &Machine::wake, 1, 1e7, [](const Machine&) { return 19400.0; }},
    {"factor.hold", &Machine::hold, 0.01, 1, [](const Machine&) { return 0.47; }},
    {"factor.read_then_write", &Machine::read_then_write, 1, 2, [](const Machine&) { return 2.0; }},
    {"factor.overlap", &Machine::overlap, 1, 1000, [](const Machine&) { return 14.0; }},
    {"factor.atomic_overlap", &Machine::atomic_overlap, 1, 1000, [](const Machine&) { return 1.0; }},
    {"factor.sibling_slowdown", &Machine::sibling_slowdown, 1, 8, [](const Machine& m) { return m.threads / 1.3; }, &Machine::threads},
};
// clang-format on

void read_figure(const Entry& entry, Machine& machine) {
  const Figure* figure = std::ranges::find(kFigures, entry.key, &Figure::key);
  if (figure == std::end(kFigures)) {
    Strings keys = {"description", "source"};
    for (const Figure& each : kFigures) keys.emplace_back(each.key);
    throw entry.refusal("a machine has no such key; " + suggest(entry.key, keys));
  }
  const double number = entry.is_list || entry.values.empty()
                            ? NAN
                            : plain_number(entry.values[0].text).value_or(NAN);
  if (!(number >= figure->least && number <= figure->most) ||
      (figure->is_whole() && number != std::floor(number))) {
    throw entry.refusal(fmt::format("it takes a {}number from {} to {}, with no unit",
                                    figure->is_whole() ? "whole " : "", figure->least,
                                    figure->most));
  }
  machine.*figure->field = number;
}

}  // namespace

MachineModel parse_machine(const std::string& text, const std::string& name) {
  const TomlTable table = parse_toml(text, name);
  if (!table.arrays.empty())
    throw Refusal(name + ": a machine has no [[...]] tables; use single brackets");
  Machine machine;
  for (const Entry& entry : table.entries) {
    const auto is_its_table = [&](const Figure& figure) {
      return figure.key.starts_with(entry.key + ".");
    };
    if (entry.values.empty() && std::ranges::any_of(kFigures, is_its_table)) continue;
    if (entry.key == "description" || entry.key == "source") {
      (entry.key == "source" ? machine.source : machine.description) =
          entry.single({.kind = Kind::kText}).text;
    } else {
      read_figure(entry, machine);
    }
  }
  for (const Figure& figure : kFigures) {
    if (figure.assumed != nullptr || !figure.is_needed(machine) || machine.*figure.field > 0)
      continue;
    throw Refusal(fmt::format(
        "{}: {} is missing; add it, or have `connrig calibrate` write the file", name, figure.key));
  }
  return machine;
}

std::string to_toml(const MachineModel& machine) {
  std::string text;
  if (!machine.description.empty())
    text += "description = " + toml_string(machine.description) + "\n";
  if (!machine.source.empty()) text += "source = " + toml_string(machine.source) + "\n";
  std::string_view table;
  for (const Figure& figure : kFigures) {
    if (machine.*figure.field == 0) continue;
    const std::size_t dot = figure.key.find('.');
    if (std::exchange(table, figure.key.substr(0, dot)) != figure.key.substr(0, dot))
      text += fmt::format("\n[{}]\n", table);
    const double number = std::clamp(machine.*figure.field, figure.least, figure.most);
    text += fmt::format("{} = {:.{}f}\n", figure.key.substr(dot + 1), number,
                        figure.is_whole() || number >= 100 ? 0
                        : number >= 10                     ? 1
                                                           : 2);
  }
  return text;
}

Strings assume_the_rest(MachineModel& machine) {
  Strings keys;
  for (const Figure& figure : kFigures) {
    if (machine.*figure.field > 0 || !figure.is_needed(machine)) continue;
    machine.*figure.field = figure.assumed(machine);
    keys.emplace_back(figure.key);
  }
  return keys;
}

}  // namespace rig
