#pragma once

#include <algorithm>
#include <stdexcept>

#include "procarray/buffers/descriptor.h"

namespace procarray {

// The standby's files, and which of their sizes its startup process has cached. It learns a fork's
// size when it replays a page of it. So it never knows that of an empty heap, such as most TOAST
// tables are. Nobody else uses this.
class KnownSizes {
 public:
  explicit KnownSizes(const Parts& parts)
      : files_(parts.arena, parts.config.replayed_relations, 1),
        era_(parts.arena.allocate<std::uint32_t>()) {}

  void initialize() {
    files_.initialize();
    *era_ = 1;
  }

  void note_page(const BufferTag& tag) {
    Files* const files = files_.find_or_insert(tag.locator, tag.locator.hash(), {});
    if (files == nullptr) throw std::runtime_error("too many relations; raise replayed_relations");
    files->blocks[tag.fork] = std::max(files->blocks[tag.fork], tag.block + 1);
    files->cached_in[tag.fork] = *era_;
  }
  void forget_all() { ++*era_; }

  // For files that are about to go.
  Relation take(const RelFileLocator& locator) {
    const Files* const files = files_.find(locator, locator.hash());
    if (files == nullptr) return {.locator = locator, .sizes_known = false};
    Relation relation{locator, files->blocks};
    for (int fork = 0; fork < kForks; ++fork) {
      if (fork == 0 || files->blocks[fork] > 0)
        relation.sizes_known &= files->cached_in[fork] == *era_;
    }
    files_.erase(locator, locator.hash());
    return relation;
  }

 private:
  struct Files {
    std::array<BlockNumber, kForks> blocks;
    std::array<std::uint32_t, kForks> cached_in;
  };

  HashTable<RelFileLocator, Files> files_;
  std::uint32_t* era_;
};

}  // namespace procarray
