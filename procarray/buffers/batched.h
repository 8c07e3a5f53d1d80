#pragma once

#include "procarray/buffers/buffer_drop.h"

namespace procarray {

// From 9.3: one pool scan for the whole transaction.
class BatchedDrop : public BufferDrop {
 public:
  void drop(Process& me, BufferPool& pool, std::span<Relation> relations) override;
};

}  // namespace procarray
