#include "procarray/designs.h"

#include <stdexcept>
#include <string>

#include "procarray/option_values.h"

namespace procarray {

// Each is defined in its design's file.
Design<ProcArray> pgproc_design(), pgxact_design(), dense_design(), simd_design(), csn_design();
Design<BufferDrop> per_fork_design(), per_relation_design(), batched_design(), lookup_design(),
    indexed_design();
Design<InvalidationQueue> polled_design(), flags_design(), counter_design();
Design<RelationLocks> table_design(), fast_path_design(), fast_path_groups_design(),
    holders_design(), holder_maps_design();
Design<ProcArray> known_assigned_design(), replayed_csn_design();

std::span<const Design<ProcArray>> procarray_designs() {
  static const Design<ProcArray> table[] = {pgproc_design(), pgxact_design(), dense_design(),
                                            simd_design(), csn_design()};
  return table;
}

std::span<const Design<BufferDrop>> buffer_drop_designs() {
  static const Design<BufferDrop> table[] = {per_fork_design(), per_relation_design(),
                                             batched_design(), lookup_design(), indexed_design()};
  return table;
}

std::span<const Design<InvalidationQueue>> invalidation_designs() {
  static const Design<InvalidationQueue> table[] = {polled_design(), flags_design(),
                                                    counter_design()};
  return table;
}

std::span<const Design<RelationLocks>> relation_lock_designs() {
  static const Design<RelationLocks> table[] = {table_design(), fast_path_design(),
                                                fast_path_groups_design(), holders_design(),
                                                holder_maps_design()};
  return table;
}

std::span<const Design<ProcArray>> recovery_snapshot_designs() {
  static const Design<ProcArray> table[] = {known_assigned_design(), replayed_csn_design()};
  return table;
}

const std::vector<DesignInfo>& all_designs() {
  static const std::vector<DesignInfo> all = [] {
    std::vector<DesignInfo> rows;
    const auto add = [&](std::string_view kind, const auto& table) {
      for (const auto& design : table)
        rows.push_back({kind, design.name, design.summary, design.traits});
    };
    add("procarray", procarray_designs());
    add("buffer_drop", buffer_drop_designs());
    add("invalidation", invalidation_designs());
    add("relation_locks", relation_lock_designs());
    add("recovery_snapshots", recovery_snapshot_designs());
    return rows;
  }();
  return all;
}

std::vector<DesignInfo> chosen_designs(const Config& config) {
  std::vector<DesignInfo> chosen;
  for (const DesignInfo& design : all_designs()) {
    if (value_of(find_option(design.kind), config) == design.name) chosen.push_back(design);
  }
  return chosen;
}

namespace {

template <typename Interface>
Design<Interface> find(std::span<const Design<Interface>> table, const std::string& name) {
  std::string known;
  for (const Design<Interface>& design : table) {
    if (design.name == name) return design;
    known.append(" ").append(design.name);
  }
  throw std::invalid_argument("no design is called '" + name + "'; choose one of:" + known);
}

}  // namespace

Designs::Designs(const Config& config)
    : procarray(find(procarray_designs(), config.procarray)),
      buffer_drop(find(buffer_drop_designs(), config.buffer_drop)),
      invalidation(find(invalidation_designs(), config.invalidation)),
      relation_locks(find(relation_lock_designs(), config.relation_locks)),
      recovery_snapshots(find(recovery_snapshot_designs(), config.recovery_snapshots)) {}

}  // namespace procarray
