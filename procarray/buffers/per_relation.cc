// 9.2: one pool scan for each relation. The pass itself is batched's, which can be checked against
// a real server, so the two differ only in how many they make.

#include <memory>

#include "procarray/buffers/batched.h"

namespace procarray {
namespace {

class PerRelationDrop final : public BufferDrop {
  void drop(Process& me, BufferPool& pool, std::span<Relation> relations) override {
    for (Relation& relation : relations) pool_scan(me, pool, {&relation, 1});
  }
};

}  // namespace

std::unique_ptr<BufferDrop> make_per_relation(const Parts& /*parts*/) {
  return std::make_unique<PerRelationDrop>();
}

}  // namespace procarray
