#include <sched.h>

#include <algorithm>
#include <random>

#include "procarray/backend.h"
#include "tests/procarray/checkers/checkers.h"
#include "tests/support/crew.h"

namespace tests {
namespace {

using namespace procarray;

constexpr int kMembers = 4;
constexpr int kSteps = 2500;
constexpr int kTables = 16;
constexpr BlockNumber kBlocks = 12;  // in each of two forks
constexpr Oid kStable = 1;           // never dropped
constexpr Oid kFirstTable = 100;

struct State {
  std::atomic<Oid> tables[kTables];  // each changes only under a strong lock on its old value
  std::atomic<Oid> last_oid;
  Barrier start;
  std::atomic<std::int64_t> resident;  // by the backends' counters
  std::atomic<std::uint64_t> evicted;
};

std::vector<BufferTag> pages_of(Oid relation) {
  std::vector<BufferTag> pages;
  for (BlockNumber i = 0; i < 2 * kBlocks; ++i)
    pages.push_back({locator_of(relation), static_cast<int>(i % 2), i / 2});
  return pages;
}

void account(const Backend& backend, State& state) {
  const Counters& counters = backend.counters();
  state.resident +=
      counters.buffers_loaded - counters.buffers_evicted - counters.buffers_invalidated;
  state.evicted += counters.buffers_evicted;
}

void read_some(const Cluster& cluster, Backend& backend, std::atomic<Oid>& table,
               std::minstd_rand& random) {
  const Oid relation = table;
  backend.lock_weak(relation);
  if (table == relation) {
    const std::vector<BufferTag> pages = pages_of(relation);
    const BufferTag& pinned = pages[random() % pages.size()];
    backend.pin(pinned);
    for (int i = 0; i < 8; ++i) backend.read(pages[random() % pages.size()], random() % 2 == 0);
    if (random() % 8 == 0) sched_yield();
    require(cluster->pool->lookup(backend.process(), pinned) != nullptr, "a pinned page was lost");
  }
  backend.commit();
}

void drop_one(const Cluster& cluster, Backend& backend, std::atomic<Oid>& table, State& state) {
  const Oid relation = table;
  backend.drop(cluster.operations().drop_table, {locator_of(relation), {kBlocks, kBlocks}},
               kFrozenXid);
  if (table != relation) return backend.abort();
  table = ++state.last_oid;
  backend.commit();
  for (const BufferTag& page : pages_of(relation)) {
    require(cluster->pool->lookup(backend.process(), page) == nullptr, "a dropped page survived");
  }
}

std::string check_at_rest(const Cluster& cluster, Backend& backend, const State& state) {
  std::int64_t resident = 0;
  for (BufferDesc& buffer : cluster->pool->descriptors()) {
    if ((buffer.state & (BufferDesc::kPins | BufferDesc::kLocked)) != 0)
      return "a pin or a lock was left";
    if ((buffer.state & BufferDesc::kTagValid) == 0) continue;
    ++resident;
    const Oid relation = buffer.tag.locator.relation;
    if (relation != kStable && std::count(state.tables, state.tables + kTables, relation) == 0)
      return "a dropped page survived";
    if (cluster->pool->lookup(backend.process(), buffer.tag) != &buffer)
      return "a page is not mapped to its buffer";
  }
  if (resident != static_cast<std::int64_t>(cluster->pool->mapped_pages()))
    return "a mapping has no page";
  if (resident != state.resident) return "the counters do not add up to the resident pages";
  // With no free list, the clock may evict a page before it comes to an empty buffer.
  const bool is_small = cluster.config().nbuffers <= 256;
  if (state.evicted > 0 ? !is_small && cluster.config().has_buffer_free_list : is_small)
    return "evictions were not as the pool's size demands";
  for (const BufferTag& page : pages_of(kStable)) {
    if (state.evicted == 0 && cluster->pool->lookup(backend.process(), page) == nullptr)
      return "another relation's page was lost";
  }
  return "";
}

}  // namespace

std::string check_pool(const Cluster& cluster, std::uint32_t seed) {
  const Shared<State> state;
  state->last_oid = kFirstTable;
  for (std::atomic<Oid>& table : state->tables) table = ++state->last_oid;
  Backend first(cluster);
  first.attach();
  for (const BufferTag& page : pages_of(kStable)) first.read(page);
  account(first, *state);

  Crew crew;
  for (int member = 0; member < kMembers; ++member) {
    crew.start([&, member] {
      std::minstd_rand random(seed * kMembers + member + 1);
      Backend backend(cluster);
      backend.attach();
      state->start.wait_for(kMembers);
      for (int step = 0; step < kSteps; ++step) {
        std::atomic<Oid>& table = state->tables[random() % kTables];
        random() % 8 == 0 ? drop_one(cluster, backend, table, *state)
                          : read_some(cluster, backend, table, random);
      }
      account(backend, *state);
    });
  }
  const std::string failure = crew.join();
  return failure.empty() ? check_at_rest(cluster, first, *state) : failure;
}

}  // namespace tests
