#include "procarray/cluster.h"

#include <bit>
#include <cmath>
#include <stdexcept>
#include <string>

namespace procarray {
namespace {

constexpr BlockNumber kBlocksPerFiller = 1024;

const Config& checked(const Config& config) {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) throw std::invalid_argument(std::string("bad configuration: ") + rule);
  };
  require(config.max_connections >= 1 && config.max_connections < (1 << 18),
          "max_connections must be 1 to 262143");
  require(config.nbuffers >= 1 && config.nbuffers <= (1 << 30), "nbuffers must be 1 to 2^30");
  require(config.max_locks >= 1, "max_locks must be positive");
  require(config.max_subxids >= 0, "max_subxids must not be negative");
  require(config.pgproc_size % 8 == 0, "pgproc_size must be a multiple of 8");
  require(
      std::has_single_bit<unsigned>(config.mapping_partitions) && config.mapping_partitions <= 128,
      "mapping_partitions must be a power of two up to 128");
  require(config.lwlock == "spinlock" || config.lwlock == "atomic",
          "lwlock must be spinlock or atomic");
  require(config.lwlock_dequeue == "linear" || config.lwlock_dequeue == "constant",
          "lwlock_dequeue must be linear or constant");
  require(std::has_single_bit(config.lwlock_padding) && config.lwlock_padding >= sizeof(LWLock),
          "lwlock_padding must be a power of two from 16");
  require(std::has_single_bit<unsigned>(config.fast_path_groups) &&
              std::has_single_bit<unsigned>(config.hash_free_lists),
          "fast_path_groups and hash_free_lists must be powers of two");
  require(config.catalog_snapshots == "none" || config.catalog_snapshots == "per_scan" ||
              config.catalog_snapshots == "cached",
          "catalog_snapshots must be none, per_scan or cached");
  return config;
}

}  // namespace

SharedState::SharedState(Arena&& arena, const Config& config, const Designs& designs)
    : procs(arena, checked(config)) {
  const Parts parts{arena, config, procs};
  proc_array = designs.procarray.make(parts);
  queue = designs.invalidation.make(parts);
  locks = designs.relation_locks.make(parts);
  pool = std::make_unique<BufferPool>(parts);
  buffer_drop = designs.buffer_drop.make(parts);
  bytes = arena.used();
}

Cluster::Cluster(const Config& config, const Designs& designs)
    : config_(config),
      operations_(config),
      segment_(SharedState(Arena(), config, designs).bytes,
               config.huge_pages ? Segment::Backing::kHugePages : Segment::Backing::kNormal),
      shared_(Arena(segment_), config, designs) {
  segment_.touch();
  shared_.procs.initialize();
  shared_.proc_array->initialize();
  shared_.queue->initialize();
  shared_.locks->initialize();
  shared_.pool->initialize();
  shared_.buffer_drop->initialize(*shared_.pool);
}

std::size_t Cluster::shared_memory_size(const Config& config) {
  return SharedState(Arena(), config, Designs(config)).bytes;
}

void Cluster::fill(double share) {
  Process alone;  // it never waits, so it needs no slot
  alone.spinlock_guarded = config_.lwlock == "spinlock";
  const auto pages = static_cast<BlockNumber>(std::lround(share * config_.nbuffers));
  shared_.pool->preload(alone, pages, [](BlockNumber page) {
    return BufferTag{locator_of(kFirstFillerRelation + page / kBlocksPerFiller), 0,
                     page % kBlocksPerFiller};
  });
}

}  // namespace procarray
