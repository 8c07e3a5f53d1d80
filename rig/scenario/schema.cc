#include "rig/scenario/schema.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <functional>

#include "procarray/options.h"
#include "procarray/releases.h"
#include "rig/base/clock.h"
#include "rig/base/errors.h"
#include "rig/base/text.h"
#include "rig/scenario/limits.h"
#include "rig/scenario/settings.h"

namespace rig {
namespace {

constexpr double kDay = 86400.0 * kSecond;

template <typename Table, typename Name>
Strings names_in(const Table& table, Name name_of) {
  Strings names;
  for (const auto& row : table) names.emplace_back(std::invoke(name_of, row));
  return names;
}

const std::string& workload_name(const WorkloadDescription& workload) {
  return workload.facts.name;
}

Key choice(const std::string& name, const std::string& help, const Strings& choices,
           const std::string& default_value = "") {
  return {.name = name,
          .kind = Kind::kChoice,
          .help = help,
          .default_value = default_value,
          .choices = choices};
}

// The release gives an option its value, so most have no default of their own.
Key key_of(const procarray::Option& option) {
  Key key =
      choice("server." + std::string(option.name), std::string(option.help), choices_of(option));
  if (option.is_emulator_only()) key.scope = Key::kNotOnAServer;
  if (!key.choices.empty()) return key;
  key.kind =
      std::holds_alternative<bool procarray::Config::*>(option.field) ? Kind::kFlag : Kind::kCount;
  if (key.kind == Kind::kFlag) return key;
  key.min = std::max(option.min, option.least_layout);
  key.values_are_variants = option.least_layout > 0;
  key.broken_rule = [&option](double number) { return broken_rule(option, number); };
  key.max = option.max;
  key.unit = option.unit;
  if (option.is_emulator_only()) key.default_value = value_of(option, {});
  return key;
}

// The server's keys that a standby may have its own value of.
void add_standby_keys(std::vector<Key>& keys) {
  const Strings others = {
      "release",   "default_release", "bindir",      "dsn",         "label",
      "fill",      "procarray",       "pgxact_size", "group_clear", "catalog_snapshots",
      "leave_free"};
  for (Key key : std::vector(keys)) {
    if (!key.name.starts_with("server.") || key.scope == Key::kNotOnAServer) continue;
    const std::string name = key.name.substr(key.name.find('.') + 1);
    if (std::ranges::count(others, name) != 0) continue;
    key.name = "standby." + name;
    key.default_value.clear();
    keys.push_back(key);
  }
  keys.push_back(
      {"standby.enabled", Kind::kFlag, "adds a streaming standby; by default there is none"});
  keys.push_back({.name = "standby.replays_afterwards",
                  .kind = Kind::kFlag,
                  .help = "a real standby waits until the primary has finished, and its replay is "
                          "then timed by the clock, with its waits for the disk",
                  .scope = Key::kOnAServer});
}

// clang-format off
std::vector<Key> make_point_keys(const std::vector<EngineDescription>& all_engines) {
  const Strings engines = names_in(all_engines, &EngineDescription::name);
  const Strings releases = names_in(procarray::releases(), std::identity());
  std::vector<Key> keys = {
      {"name", Kind::kText, "the title of the report; by default the file's name"},
      {"description", Kind::kText, "a sentence for the report and for `connrig list`"},
      {"published", Kind::kText, "published figures to compare with: a shipped name, or a file"},
      choice("engine", "what runs the scenario", engines, engines.front()),
      choice("server.release", "picks every design; a real server must be this one", releases),
      choice("server.default_release", "what the emulator runs if no release is set", releases,
             "18")};
  for (const procarray::Option& option : procarray::kOptions) {
    if (option.is_scenario_key()) keys.push_back(key_of(option));
  }
  keys.insert(keys.end(), {
      {.name = "server.shared_buffers", .kind = Kind::kPages, .help = "the pool's size",
       .default_value = "128MB", .min = 16, .max = 1 << 30, .unit = "buffer"},
      {.name = "server.fill", .kind = Kind::kShare,
       .help = "share of the pool preloaded with other pages", .default_value = "0", .max = 1,
       .unit = "full pool"},
      {.name = "server.max_connections", .kind = Kind::kCount,
       .help = "backend slots; by default just enough", .min = 1, .max = kMaxBackends,
       .unit = "connection slot"},
      {.name = "server.max_locks_per_transaction", .kind = Kind::kCount,
       .help = "as in PostgreSQL; from 18 it also sizes the fast path. By default 64, or 128 from "
               "19, and more if a real server's lock table needs it",
       .min = 10, .max = 1 << 20, .unit = "lock per transaction"},
      {.name = "server.subtransaction_buffers", .kind = Kind::kPages,
       .help = "pages of pg_subtrans that are cached, as from PostgreSQL 17, whose default of 0 "
               "sizes them by the pool. Earlier releases have 32",
       .max = 1 << 17, .unit = "subtransaction buffer",
       .broken_rule = [](double pages) { return std::fmod(pages, 16) == 0 ? "" : "a multiple of 16 pages"; }},
      {"server.huge_pages", Kind::kFlag, "put shared memory in huge pages", "false"},
      {.name = "server.bindir", .kind = Kind::kFolder,
       .help = "a real server:  the binaries of a throwaway cluster", .scope = Key::kOnAServer},
      {.name = "server.dsn", .kind = Kind::kDsn,
       .help = "a real server:  an existing server to use instead", .scope = Key::kOnAServer},
      {.name = "server.leave_free", .kind = Kind::kCount,
       .help = "with server.dsn: the connection slots to leave for others; by default a tenth",
       .max = kMaxBackends, .values_are_variants = true, .scope = Key::kOnAServer},
      {"server.label", Kind::kText,
       "the build's name in reports; swept, it names the values of server.bindir, server.dsn or "
       "the one other swept server key, in order"},
      choice("measure.basis",
             "what ns_per_op is made from; auto takes the fastest slice only for one unpaced "
             "backend whose operations all cost the same",
             {"auto", "throughput", "fastest_slice"}, "auto"),
      {.name = "measure.repeats", .kind = Kind::kCount,
       .help = "repetitions, each with fresh processes; unset, the emulator has 8, or 16 for a case "
               "with several active backends",
       .default_value = "6", .min = 1, .max = kMaxRepeats, .values_are_variants = true},
      {.name = "measure.resolve", .kind = Kind::kPercent,
       .help = "a percentage: go on repeating until each comparison can tell a change of that size",
       .min = 0.01, .max = 1000},
      {.name = "measure.budget", .kind = Kind::kDuration,
       .help = "stop repeating after this long; unset, measure.resolve stops after 10min",
       .min = kMillisecond, .max = 30 * kDay},
      {.name = "measure.duration", .kind = Kind::kDuration, .help = "timed length of a repetition; unset, a simulated one may end sooner",
       .default_value = "200ms", .min = kMillisecond, .max = kDay, .unit = "ns of duration"},
      {.name = "measure.timeout", .kind = Kind::kDuration,
       .help = "a point fails after this long without progress", .default_value = "2min",
       .min = 10 * kMillisecond, .max = kDay, .values_are_variants = true},
      {.name = "measure.patience", .kind = Kind::kDuration,
       .help = "how much longer a repetition may take, to outlast a slow spell of the host",
       .default_value = "5s", .max = kDay, .values_are_variants = true},
      choice("measure.interleave",
             "which points take turns, so that the host's noise falls on all alike: the variants of "
             "one size, the sizes of one variant, or both where they fit the host",
             {"both", "variants", "sizes"}, "both"),
      {"measure.together", Kind::kText,
       "points with the same name here are alive at once, and share a real server and crowd if they can"},
      {.name = "measure.seed", .kind = Kind::kCount,
       .help = "seeds the order and the workloads; by default random, or 1 if all is simulated", .max = UINT32_MAX}});
  add_standby_keys(keys);
  for (const EngineDescription& engine : all_engines) {
    for (const Key& key : engine.keys) {
      if (std::ranges::count(keys, key.name, &Key::name) == 0) keys.push_back(key);
    }
  }
  return keys;
}

std::vector<Key> make_group_keys(const Strings& workloads) {
  return {choice("workload", "what its backends do", workloads),
          {.name = "count", .kind = Kind::kCount, .help = "how many backends", .default_value = "1",
           .max = kMaxBackends, .unit = "backend"},
          {"cpus", Kind::kCpus, "pins the backends to these CPUs in turn, as in 1 or 2-5"},
          choice("on", "the server that they connect to; by default the primary", {"primary", "standby"})};
}

std::vector<Key> make_active_keys() {
  return {{.name = "think_time", .kind = Kind::kDuration, .help = "a pause after each transaction",
           .max = kDay, .unit = "ns of think_time"},
          {.name = "rate", .kind = Kind::kRate,
           .help = "operations per second that arrive for the whole group", .min = 0.001,
           .max = 1e9, .unit = "offered operation a second"},
          work_key()};
}
// clang-format on

bool is_settings_name(std::string_view text) {
  constexpr std::size_t kLongest = 63;
  return !text.empty() && text.size() <= kLongest && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.';
  });
}

bool is_variables_name(const std::string& text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::ranges::all_of(
             text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c > 127; });
}

}  // namespace

Schema::Schema(std::vector<EngineDescription> all_engines,
               std::vector<WorkloadDescription> all_workloads)
    : engines(std::move(all_engines)),
      workloads(std::move(all_workloads)),
      point_keys(make_point_keys(engines)),
      group_keys(make_group_keys(names_in(workloads, workload_name))),
      active_keys(make_active_keys()) {
  for (const WorkloadDescription& each : workloads) {
    for (const Key* key : keys_of(each)) all_group_keys_.push_back(key);
  }
}

const EngineDescription& Schema::engine(const std::string& name) const {
  return *std::ranges::find(engines, name, &EngineDescription::name);
}

const std::string& Schema::engine_like(const EngineTraits& traits) const {
  return std::ranges::find_if(engines,
                              [&](const EngineDescription& each) {
                                return each.traits.runs_postgres == traits.runs_postgres &&
                                       each.traits.is_simulated == traits.is_simulated;
                              })
      ->name;
}

const WorkloadDescription& Schema::workload(const std::string& name) const {
  return *std::ranges::find(workloads, name, workload_name);
}

std::vector<const Key*> Schema::keys_of(const WorkloadDescription& workload) const {
  std::vector<const Key*> keys;
  for (const std::vector<Key>* some : {&group_keys, &workload.keys, &active_keys}) {
    if (some == &active_keys && workload.facts.operations.empty()) continue;
    for (const Key& key : *some) {
      if (key_among(keys, key.name) == nullptr) keys.push_back(&key);
    }
  }
  return keys;
}

const Key& Schema::find_key(const std::string& name) const {
  static const Key setting{.kind = Kind::kSetting, .scope = Key::kOnAServer};
  static const Key emulated_too{.kind = Kind::kSetting};
  if (name == "server.settings.wal_level") return emulated_too;
  for (const std::string_view table : {"server.settings.", "standby.settings."}) {
    if (!name.starts_with(table)) continue;
    if (is_settings_name(name.substr(table.size()))) return setting;
    throw Refusal("that is no name of a PostgreSQL setting; use letters, digits, _ and .");
  }
  if (const Key* key = key_among(all_group_keys_, key_in_group(name))) {
    if (key->kind != Kind::kVariable || is_variables_name(split(name, '.').back())) return *key;
    throw Refusal(
        "that is no name of a pgbench variable; use letters, digits and _, and no digit first");
  }
  const auto found = std::ranges::find(point_keys, name, &Key::name);
  if (found == point_keys.end()) refuse_unknown(name);
  return *found;
}

void Schema::refuse_unknown(const std::string& name) const {
  Strings known = names_in(point_keys, &Key::name);
  const Strings parts = split(name, '.');
  for (const Key* key : all_group_keys_)
    known.push_back("groups." + (parts.size() == 3 ? parts[1] : "NAME") + "." + key->name);
  std::string guess = closest(name, known);
  // The right key in the wrong table.
  for (const std::string& candidate : known) {
    if (guess.empty() && ("." + candidate).ends_with("." + lower(parts.back()))) guess = candidate;
  }
  throw Refusal("there is no such key; " +
                (guess.empty() ? "" : "did you mean " + in_quotes(guess) + "? ") +
                "`connrig list keys` shows them all");
}

const Key* key_among(const std::vector<const Key*>& keys, const std::string& name) {
  const auto found =
      std::ranges::find(keys, name.starts_with("variables.") ? kAnyVariable : name, &Key::name);
  return found == keys.end() ? nullptr : *found;
}

bool is_run_wide(const std::string& name) {
  return name == "name" || name == "description" || name == "published" || name == "measure.seed" ||
         name == "measure.resolve" || name == "measure.budget";
}

}  // namespace rig
