#include <fmt/core.h>

#include <algorithm>

#include "rig/workloads/worker.h"

namespace rig {
namespace {

// clang-format off
const Key kRelations{.name = "relations", .kind = Kind::kCount, .help = "tables per backend",
    .default_value = "1000", .min = 1, .max = 1e7, .unit = "relation"};
const Key kBlocks = blocks_key("the size of each", "10");
const Key kBatch{.name = "batch", .kind = Kind::kCount, .help = "tables per transaction",
    .default_value = "1", .min = 1, .max = 1e7, .values_are_variants = true};
const Key kStatement{.name = "statement", .kind = Kind::kChoice, .help = "what it runs",
    .default_value = "drop", .choices = {"drop", "truncate"}};
const Key kSample{.name = "sample", .kind = Kind::kCountOrAll,
    .help = "transactions to time; the total is then extrapolated", .default_value = "all",
    .max = 1e7, .values_are_variants = true};
const Key kForks{.name = "forks", .kind = Kind::kCount,
    .help = "files per table: main, free space map, visibility map, init, the last three with one "
            "cached block each; by default a table of over one block has a free space map that is "
            "not cached", .min = 1, .max = procarray::kForks, .unit = "fork",
    .scope = Key::kNotOnAServer};
const Key kSizesKnown{.name = "sizes_known", .kind = Kind::kFlag,
    .help = "false makes the lookup design scan", .default_value = "true",
    .scope = Key::kNotOnAServer};
// clang-format on

using procarray::BlockNumber;

constexpr int kMessagesPerDrop = 25;
constexpr int kMessagesPerTruncate = 4;
constexpr BlockNumber kBlocksPerExtraFork = 1;
constexpr BlockNumber kBlocksPerFreeSpaceMap = 3;

struct Drops {
  explicit Drops(const Group& group)
      : relations(group.integer(kRelations)),
        blocks(group.integer(kBlocks)),
        batch(std::min(group.integer(kBatch), relations)),
        timed(group.integer(kSample) == 0 ? relations
                                          : std::min(relations, group.integer(kSample) * batch)),
        truncates(group[kStatement].text == "truncate") {}

  Quota quota() const {
    return {.total = timed,
            .planned = relations,
            .per_step = batch,
            .period = queue_period(truncates ? kMessagesPerTruncate : kMessagesPerDrop)};
  }

  std::int64_t relations;
  std::int64_t blocks;
  std::int64_t batch;
  std::int64_t timed;
  bool truncates;
};

// One block of every relation in turn. Where they overflow the pool, each keeps an equal share,
// so that no slice of the run is cheaper than another for want of pages.
void load(Worker& worker, const Drops& drops, const procarray::Relation& shape) {
  for (int fork = 0; fork < procarray::kForks; ++fork) {
    for (BlockNumber block = 0; block < shape.blocks[fork]; ++block) {
      for (procarray::Oid i = 0; i < drops.relations; ++i) {
        worker.backend.read({procarray::locator_of(worker.first_oid + i), fork, block}, true);
        worker.meter->show_progress();
      }
    }
  }
}

void emulate(Worker& worker) {
  procarray::Backend& backend = worker.backend;
  const Drops drops(worker.group);
  const procarray::Operations& all = worker.cluster.operations();
  const procarray::Operation& statement = drops.truncates ? all.truncate : all.drop_table;
  procarray::Relation relation{.sizes_known = worker.group.flag(kSizesKnown)};
  const bool has_forks_given = worker.group.has(kForks);
  if (has_forks_given)
    std::fill_n(relation.blocks.begin(), worker.group.integer(kForks), kBlocksPerExtraFork);
  relation.blocks[0] = drops.blocks;
  load(worker, drops, relation);
  // A table gets a free space map as its first page fills. 9.1 scans the pool for that too.
  if (!has_forks_given && drops.blocks > 1) relation.blocks[1] = kBlocksPerFreeSpaceMap;
  backend.reserve(statement, drops.batch);

  worker.meter->count(drops.quota(), [&](std::int64_t first, std::int64_t count) {
    backend.laps().start();
    backend.begin();
    for (std::int64_t i = first; i < first + count; ++i) {
      relation.locator = procarray::locator_of(worker.first_oid + i);
      backend.take_snapshot();
      backend.drop(statement, relation, worker.recent_xid);
      worker.meter->show_progress();
    }
    backend.commit();
  });
}

SqlPlan plan(const Group& group, const SqlContext& context) {
  const Drops drops(group);
  const std::string prefix = context.backend_prefix + "t";
  SqlPlan plan;
  // A few tables per transaction, which the lock table holds and which takes moments.
  const auto for_each_table = [&](const std::string& before, const std::string& after,
                                  std::int64_t blocks) {
    const std::int64_t at_once = std::clamp<std::int64_t>(16384 / (blocks + 1), 1, 100);
    for (std::int64_t first = 0; first < drops.relations; first += at_once) {
      plan.setup.push_back(
          sql_loop(first, std::min(first + at_once, drops.relations) - 1,
                   fmt::format("EXECUTE '{} {}' || i || ' {}'", before, prefix, after)));
    }
  };
  for_each_table("CREATE TABLE", sql_one_row_per_block(), 0);
  // Each table's share of the pool is written last, for the reason that load() gives.
  const std::int64_t share = std::min(drops.blocks, context.pool_pages / drops.relations + 1);
  for (const std::int64_t blocks : {drops.blocks - share, share}) {
    if (blocks == 0) continue;
    for_each_table("INSERT INTO", fmt::format("SELECT '''' FROM generate_series(1, {})", blocks),
                   blocks);
  }

  const auto sql = [=](std::int64_t first, std::int64_t count) {
    std::string statements;  // one string is one transaction
    for (std::int64_t i = first; i < first + count; ++i) {
      statements += fmt::format("{} TABLE {}{};", drops.truncates ? "TRUNCATE" : "DROP", prefix, i);
    }
    return statements;
  };
  plan.phases = {{sql, drops.quota()}};
  return plan;
}

Needs needs(const Group& group) {
  const Drops drops(group);
  return {.locks = drops.batch,
          .objects = 3 * drops.batch,  // a table has two types
          .relations = drops.relations,
          .blocks = drops.relations * drops.blocks,
          .operations = drops.timed,
          .pool_scans = drops.timed / drops.batch,
          .sends_messages = true};
}

Problem check(const Group& group) {
  if (group.integer(kRelations) * group.count <= 50'000'000) return {};
  return {kRelations.name, "the group would have over 50 million; lower it, or count"};
}

}  // namespace

Workload drop_workload() {
  const WorkloadFacts facts{.name = "drop",
                            .summary = "drops or truncates tables whose pages it has loaded",
                            .operations = {{"drop"}}};
  return {{facts,
           {kRelations, kBlocks, kBatch, kStatement, kSample, kForks, kSizesKnown},
           needs,
           check},
          emulate,
          plan};
}

}  // namespace rig
