#include "rig/studies/topology.h"

#include <hwloc.h>

#include <memory>
#include <set>

#include "rig/base/cpus.h"
#include "rig/base/errors.h"
#include "rig/base/text.h"

namespace rig {

int Topology::count(int Cpu::*part) const {
  std::set<int> values;
  for (const Cpu& cpu : cpus) values.insert(cpu.*part);
  return values.size();
}

Topology read_topology() {
  hwloc_topology_t tree = nullptr;
  const bool has_begun = hwloc_topology_init(&tree) == 0;
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(tree,
                                                                          hwloc_topology_destroy);
  if (!has_begun || hwloc_topology_load(tree) != 0)
    throw Refusal("hwloc cannot read this host's topology; see whether /sys is mounted");

  Topology topology;
  for (const int number : allowed_cpus()) {
    hwloc_obj* const thread = hwloc_get_pu_obj_by_os_index(tree, number);
    if (thread == nullptr) continue;
    const auto above = [&](hwloc_obj_type_t type) {
      return hwloc_get_ancestor_obj_by_type(tree, type, thread);
    };
    const auto index_of = [&](hwloc_obj_type_t type, int otherwise) -> int {
      return above(type) != nullptr ? above(type)->logical_index : otherwise;
    };
    const auto size_of = [&](hwloc_obj_type_t type) -> double {
      return above(type) != nullptr ? above(type)->attr->cache.size : 0;
    };
    const int socket = index_of(HWLOC_OBJ_PACKAGE, 0);
    topology.cpus.push_back(
        {number, index_of(HWLOC_OBJ_CORE, number), index_of(HWLOC_OBJ_L3CACHE, socket), socket});
    topology.private_cache_bytes = size_of(HWLOC_OBJ_L2CACHE);
    topology.shared_cache_bytes = size_of(HWLOC_OBJ_L3CACHE);
    hwloc_obj* const package = above(HWLOC_OBJ_PACKAGE);
    if (const char* name = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr)
      topology.name = trim(name);
  }
  return topology;
}

}  // namespace rig
