#pragma once

#include "procarray/buffers/buffer_drop.h"

namespace procarray {

// DropRelationsAllBuffers: one pass over the pool, which locks only the headers that seem to match.
void pool_scan(Process& me, BufferPool& pool, std::span<Relation> relations);

}  // namespace procarray
