#include "rig/scenario/schema.h"

#include <algorithm>
#include <cctype>

#include "procarray/designs.h"
#include "procarray/releases.h"
#include "rig/base/clock.h"
#include "rig/base/errors.h"
#include "rig/base/text.h"
#include "rig/scenario/limits.h"
#include "rig/workloads/workloads.h"

namespace rig {
namespace {

constexpr std::string_view kSettings = "server.settings.";
constexpr double kDay = 86400.0 * kSecond;

template <typename Table>
Strings names_in(const Table& table) {
  Strings names;
  for (const auto& row : table) names.emplace_back(row.name);
  return names;
}

Key choice(std::string name, std::string help, Strings choices, std::string default_value = "") {
  return {std::move(name),   Kind::kChoice, std::move(help), std::move(default_value), 0, 0,
          std::move(choices)};
}

Key scans(const std::string& name, const std::string& what, int count) {
  return {"server.scans." + name,
          Kind::kCount,
          "catalog scans per " + what,
          std::to_string(count),
          0,
          100'000};
}

bool is_word(std::string_view text, std::string_view punctuation) {
  constexpr std::size_t kLongest = 63;
  return !text.empty() && text.size() <= kLongest &&
         std::ranges::all_of(text, [&](unsigned char c) {
           return std::isalnum(c) != 0 || punctuation.find(c) != std::string_view::npos;
         });
}

const std::vector<const Key*>& all_group_keys() {
  static const std::vector<const Key*> keys = [] {
    std::vector<const Key*> all;
    for (const Workload& workload : workloads()) {
      for (const Key* key : keys_of_workload(workload.name)) all.push_back(key);
    }
    return all;
  }();
  return keys;
}

[[noreturn]] void refuse_unknown(const std::string& name) {
  Strings known = names_in(point_keys());
  for (const Key* key : all_group_keys()) {
    const Strings parts = split(name, '.');
    known.push_back("groups." + (parts.size() == 3 ? parts[1] : "NAME") + "." + key->name);
  }
  std::string guess = closest(name, known);
  // The right key in the wrong table.
  const std::string last = "." + lower(name.substr(name.rfind('.') + 1));
  for (const std::string& candidate : known) {
    if (guess.empty() && ("." + candidate).ends_with(last)) guess = candidate;
  }
  throw Refusal("there is no such key; " +
                (guess.empty() ? "" : "did you mean " + in_quotes(guess) + "? ") +
                "`connrig list keys` shows them all");
}

}  // namespace

const std::vector<Key>& point_keys() {
  using namespace procarray;
  static const std::vector<std::string_view> release_names = releases();
  static const Strings release_list(release_names.begin(), release_names.end());
  static const ScanCounts counted;
  static const std::vector<Key> keys = {
      {"name", Kind::kText, "the title of the report; by default the file's name"},
      {"description", Kind::kText, "a sentence for the report and for `connrig list`"},
      {"published", Kind::kText, "published figures to compare with: a shipped name, or a file"},
      choice("engine", "what runs the scenario", {"emulator", "postgres"}, "emulator"),
      choice("server.release", "picks every design; a real server must be this one", release_list),
      choice("server.default_release", "what the emulator runs if no release is set", release_list,
             "18"),
      choice("server.procarray", "how snapshots are taken", names_in(procarray_designs())),
      {"server.snapshot_reuse", Kind::kFlag, "skip the scan if no transaction has ended"},
      choice("server.simd", "the kernel of the simd design", {"auto", "avx512", "avx2", "scalar"}),
      choice("server.catalog_snapshots", "when catalog scans take a snapshot",
             {"none", "per_scan", "cached"}),
      choice("server.buffer_drop", "how a drop finds its pages", names_in(buffer_drop_designs())),
      choice("server.invalidation", "the message queue", names_in(invalidation_designs())),
      choice("server.relation_locks", "the lock manager", names_in(relation_lock_designs())),
      choice("server.lwlock", "the form of LWLocks", {"spinlock", "atomic"}),
      choice("server.lwlock_dequeue",
             "how an atomic LWLock's waiter leaves the queue; constant is from 16, and was "
             "back-patched to 12.18, 13.14, 14.11 and 15.6",
             {"linear", "constant"}),
      {"server.group_clear", Kind::kFlag, "committers that wait clear their xids as a group"},
      {"server.vector_search", Kind::kFlag, "visibility tests search 16 xids at a time"},
      {"server.shared_buffers", Kind::kPages, "the pool's size", "128MB", 16, 1 << 30},
      {"server.fill", Kind::kShare, "share of the pool preloaded with other pages", "0", 0, 1},
      {"server.max_connections", Kind::kCount, "backend slots; by default just enough", "", 1,
       kMostBackends},
      {"server.huge_pages", Kind::kFlag, "put shared memory in huge pages", "false"},
      scans("start", "backend start", counted.start),
      scans("start_without_init_file", "start without the file", counted.start_without_init_file),
      scans("create_function", "CREATE FUNCTION", counted.create_function),
      scans("drop_function", "dropped function", counted.drop_function),
      scans("drop_table", "DROP TABLE", counted.drop_table),
      scans("truncate", "TRUNCATE", counted.truncate),
      {"server.bindir", Kind::kFolder, "postgres engine: the binaries of a throwaway cluster"},
      {"server.dsn", Kind::kDsn, "postgres engine: an existing server to use instead"},
      {"server.label", Kind::kText,
       "the build's name in reports; swept, it names the values of server.bindir, server.dsn or "
       "the one other swept server key, in order"},
      choice("measure.basis",
             "what ns_per_op is made from; auto takes the fastest slice only for one unpaced "
             "backend that runs a built-in workload",
             {"auto", "throughput", "fastest_slice"}, "auto"),
      {"measure.repeats",
       Kind::kCount,
       "repetitions, each with fresh processes; unset, an emulated case with several active "
       "backends gets 15",
       "5",
       1,
       kMostRepeats,
       {},
       true},
      {"measure.duration", Kind::kDuration, "timed length of a repetition", "200ms", kMillisecond,
       kDay},
      {"measure.timeout",
       Kind::kDuration,
       "a point fails after this long without progress",
       "2min",
       10 * kMillisecond,
       kDay,
       {},
       true},
      {"measure.patience",
       Kind::kDuration,
       "how much longer a repetition may take, to outlast a slow spell of the host",
       "5s",
       0,
       kDay,
       {},
       true},
      {"measure.seed", Kind::kCount, "seeds the order and the workloads; by default random", "", 0,
       4294967295.0},
  };
  return keys;
}

const std::vector<Key>& group_keys() {
  static const std::vector<Key> keys = {
      choice("workload", "what its backends do", names_in(workloads())),
      {"count", Kind::kCount, "how many backends", "1", 0, kMostBackends},
      {"cpus", Kind::kCpus, "pins the backends to these CPUs in turn, as in 1 or 2-5"},
  };
  return keys;
}

const std::vector<Key>& pacing_keys() {
  static const std::vector<Key> keys = {
      {"think_time", Kind::kDuration, "a pause after each transaction", "", 0, kDay},
      {"rate", Kind::kRate, "operations per second that arrive for the whole group", "", 0.001,
       1e9},
  };
  return keys;
}

std::vector<const Key*> keys_of_workload(const std::string& name) {
  const Workload& workload = find_workload(name);
  std::vector<const Key*> keys;
  for (const Key& key : group_keys()) keys.push_back(&key);
  for (const Key& key : workload.keys) keys.push_back(&key);
  if (workload.operations.empty()) return keys;
  for (const Key& key : pacing_keys()) keys.push_back(&key);
  return keys;
}

const Key& find_key(const std::string& name) {
  static const Key setting{"", Kind::kSetting};
  if (name.starts_with(kSettings)) {
    if (is_word(name.substr(kSettings.size()), "_.")) return setting;
    throw Refusal("that is no name of a PostgreSQL setting; use letters, digits, _ and .");
  }
  if (const std::string group = group_of(name); !group.empty()) {
    const std::string last = name.substr(name.rfind('.') + 1);
    for (const Key* key : all_group_keys()) {
      if (key->name == last) return *key;
    }
  }
  for (const Key& key : point_keys()) {
    if (key.name == name) return key;
  }
  refuse_unknown(name);
}

std::string group_of(const std::string& name) {
  if (!name.starts_with("groups.")) return "";
  const Strings parts = split(name, '.');
  return parts.size() == 3 ? parts[1] : "";
}

bool is_run_wide(const std::string& name) {
  return name == "name" || name == "description" || name == "published" || name == "measure.seed";
}

bool names_a_server(const std::string& name) {
  return name == "server.bindir" || name == "server.dsn";
}

bool is_for_postgres_only(const std::string& name) {
  return names_a_server(name) || name.starts_with(kSettings);
}

}  // namespace rig
