#pragma once

#include "procarray/buffers/buffer_drop.h"

namespace procarray {

// DropRelationsAllBuffers: one pass over the pool, which locks only the headers that seem to match.
void pool_scan(Process& me, BufferPool& pool, std::span<Relation> relations,
               bool bsearch_is_inlined = true);
// DropRelationBuffers: the same for one relation, or for each of its forks.
void pool_scan_to_truncate(Process& me, BufferPool& pool, const Relation& relation, bool per_fork);

}  // namespace procarray
