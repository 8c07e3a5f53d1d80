// connrig list: what there is to choose from.

#include <fmt/core.h>

#include <algorithm>

#include "procarray/designs.h"
#include "procarray/releases.h"
#include "rig/base/errors.h"
#include "rig/cli/commands.h"
#include "rig/cli/output.h"
#include "rig/scenario/schema.h"
#include "rig/workloads/workloads.h"

namespace rig {
namespace {

void list_scenarios(Document& document) {
  Bullets bullets;
  for (const std::string& name : names_in_folder(configs_folder())) {
    bullets.items.push_back(name + ": " +
                            load_scenario(configs_folder() / (name + ".toml"), {}).description);
  }
  document.add(Heading{"Scenarios"});
  document.add(bullets);
  document.add(Paragraph{"To change one, copy it from " + configs_folder().string() + "."});
}

void list_workloads(Document& document) {
  Bullets bullets;
  for (const Workload& workload : workloads()) {
    Strings keys;
    for (const Key& key : workload.keys) keys.push_back(key.name);
    bullets.items.push_back(workload.name + ": " + workload.summary +
                            (keys.empty() ? "" : ". Keys: " + join(keys, ", ")));
  }
  document.add(Heading{"Workloads"});
  document.add(bullets);
}

void list_designs(Document& document) {
  const auto add = [&](const std::string& key, const auto& designs) {
    Bullets bullets;
    for (const auto& design : designs)
      bullets.items.push_back(fmt::format("{}: {}", design.name, design.summary));
    document.add(Heading{"Designs for server." + key});
    document.add(bullets);
  };
  add("procarray", procarray::procarray_designs());
  add("buffer_drop", procarray::buffer_drop_designs());
  add("invalidation", procarray::invalidation_designs());
  add("relation_locks", procarray::relation_lock_designs());
}

void list_releases(Document& document) {
  Table table{
      "",
      {"release", "procarray", "snapshot_reuse", "catalog_snapshots", "buffer_drop", "invalidation",
       "relation_locks", "lwlock", "group_clear", "vector_search", "lwlock_dequeue"}};
  const auto flag = [](bool on) { return on ? "true" : "false"; };
  for (const std::string_view release : procarray::releases()) {
    const procarray::Config c = procarray::release_preset(release);
    table.rows.push_back({std::string(release), c.procarray, flag(c.snapshot_reuse),
                          c.catalog_snapshots, c.buffer_drop, c.invalidation, c.relation_locks,
                          c.lwlock, flag(c.group_clear), flag(c.vector_search), c.lwlock_dequeue});
  }
  document.add(Heading{"What each release selects"});
  document.add(table);
}

void list_keys(Document& document) {
  const auto add = [&](const std::string& title, const std::vector<Key>& keys) {
    Bullets bullets;
    for (const Key& key : keys) {
      std::string& item = bullets.items.emplace_back(key.name + ": " + key.help);
      if (!key.choices.empty()) item += " (" + join(key.choices, ", ") + ")";
      if (!key.default_value.empty()) item += ". Default: " + key.default_value;
    }
    if (keys.empty()) return;
    document.add(Heading{title});
    document.add(bullets);
  };
  std::vector<Key> general = point_keys();
  general.push_back(
      {"server.settings.NAME", Kind::kSetting, "postgres engine: any setting of the server"});
  add("Keys", general);
  add("Keys of a case, beside any of the others",
      {{"name", Kind::kText, "what the case is called"},
       {"baseline", Kind::kText, "an earlier case that this one is compared with"}});
  add("Keys under groups.NAME", group_keys());
  add("Keys of every active group", pacing_keys());
  for (const Workload& workload : workloads())
    add("Keys of the workload " + workload.name, workload.keys);
}

}  // namespace

int list_command(const Options& options) {
  const std::pair<std::string, void (*)(Document&)> lists[] = {{"scenarios", list_scenarios},
                                                               {"workloads", list_workloads},
                                                               {"designs", list_designs},
                                                               {"releases", list_releases},
                                                               {"keys", list_keys}};
  Document document{"connrig list"};
  Strings names;
  for (const auto& [name, add] : lists) {
    names.push_back(name);
    if (options.subject.empty() ? name != "keys" : name == lower(options.subject)) add(document);
  }
  if (document.blocks.empty())
    throw Refusal("there is no list of " + in_quotes(options.subject) + "; " +
                  suggest(options.subject, names));
  if (options.subject.empty())
    document.add(Paragraph{"`connrig list keys` shows every scenario key."});
  print(document, "text");
  return 0;
}

}  // namespace rig
