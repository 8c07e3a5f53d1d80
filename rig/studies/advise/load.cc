// The user's script and drop job.

#include "rig/studies/advise/ask.h"

#include <algorithm>

#include "rig/engines/table/engines.h"
#include "rig/run/workloads/sql_text.h"
#include "rig/scenario/scripts.h"

namespace rig {
namespace {

constexpr std::int64_t kLargestBatch = 1000;

// As far as their snapshots and writes go.
std::string text_of(const Script& script) {
  if (!script.is_built_in()) return script.text;
  if (script.name == "select-only") return "SELECT;";
  return script.name == "simple-update" ? "BEGIN; UPDATE; SELECT; INSERT; END;"
                                        : "BEGIN; UPDATE; SELECT; UPDATE; UPDATE; INSERT; END;";
}

// Under READ COMMITTED a statement takes one snapshot to be planned and one to run, and one more if
// it is parsed by a message of its own. A stricter transaction takes one in all.
void count_snapshots(const SqlText& sql, bool is_strict_by_default, double weight,
                     ClientLoad& load) {
  bool is_strict = is_strict_by_default;
  bool is_in_a_block = false;
  bool has_one = false;
  for (const SqlStatement& statement : sql.statements) {
    const auto says = [&](const char* word) {
      return std::ranges::count(statement.words, word) != 0;
    };
    is_in_a_block |= statement.starts_with({"begin"}) || statement.starts_with({"start"});
    if (!statement.takes_a_snapshot() && says("isolation"))
      is_strict = says("repeatable") || says("serializable");
    if (statement.takes_a_snapshot() && !(is_strict && has_one)) {
      has_one = is_in_a_block;
      load.statements += weight;
      load.snapshots += weight * (is_strict ? 1 : load.protocol == "extended" ? 3 : 2);
    }
    const bool ends_it = statement.starts_with({"commit"}) || statement.starts_with({"end"}) ||
                         (statement.starts_with({"rollback"}) && !says("to"));
    if (!ends_it) continue;
    is_in_a_block = has_one = false;
    is_strict = is_strict_by_default;
  }
}

}  // namespace

ClientLoad read_load(const AdviseOptions& options, const std::string& isolation,
                     Strings& warnings) {
  if (options.script.empty() && !(options.script_setup.empty() && options.protocol.empty()))
    throw Refusal("--setup and --protocol are for a script of your own; add --script FILE");
  const char* const usual = options.script.empty() ? "prepared" : "simple";
  ClientLoad load{options.script, options.script_setup,
                  options.protocol.empty() ? usual : options.protocol, 0, 0};
  Value value{options.script.empty() ? "select-only" : options.script};
  of_option("--script", [&] { read_scripts(value, ""); });
  const std::vector<Script> scripts = scripts_in(value);
  double weights = 0;
  for (const Script& script : scripts) weights += script.weight;
  for (const Script& script : scripts) {
    const SqlText sql(text_of(script), /*has_commands=*/true);
    count_snapshots(sql, !isolation.starts_with("read "), script.weight / weights, load);
    load.writes |= std::ranges::any_of(sql.statements, &SqlStatement::writes_rows);
    if (lower(script.text).find("\\sleep") != std::string::npos)
      warnings.emplace_back(
          "the script's \\sleep counts as time that the server spends, which makes every loss "
          "look smaller; remove it");
  }
  if (load.statements > 0) return load;
  throw Refusal("--script: it runs no query; give one of your application's transactions");
}

DropJob read_drop_job(const AdviseOptions& options) {
  DropJob job{
      .toast = options.toast, .partitioned = options.partitioned, .standby = options.standby};
  if (options.drop.empty()) {
    if (!job.toast && !job.partitioned && !job.standby && options.indexes.empty()) return job;
    throw Refusal(
        "--indexes, --toast, --partitioned and --standby describe a job that drops tables; add "
        "--drop N");
  }
  Settings settings;
  const auto set = [&](const std::string& name, const std::string& text) {
    const std::string key = "groups.g." + name;
    return (settings[key] = parse_value(schema().find_key(key), text)).number;
  };
  set("workload", "drop");
  set("toast", job.toast ? "true" : "false");
  set("partitioned", job.partitioned ? "true" : "false");
  job.tables = of_option("--drop", [&] { return set("relations", options.drop); });
  if (!options.indexes.empty())
    job.indexes = of_option("--indexes", [&] { return set("indexes", options.indexes); });
  for (std::int64_t size = 1; size <= kLargestBatch; size *= 10) {
    const std::int64_t batch = set("batch", std::to_string(std::min(size, job.tables)));
    const Needs needs = make_point(schema(), settings).groups.at(0).needs;
    job.locks[batch] = needs.sizes.locks + needs.sizes.objects;
  }
  return job;
}

}  // namespace rig
