#pragma once

// Every key that a scenario may set.

#include <string>
#include <vector>

#include "rig/scenario/key.h"

namespace rig {

// The keys outside groups, under their full names. server.settings.* are not listed.
const std::vector<Key>& point_keys();
// The keys of every group, and those that every active group has too.
const std::vector<Key>& group_keys();
const std::vector<Key>& pacing_keys();
// All the keys of a group that runs this workload.
std::vector<const Key*> keys_of_workload(const std::string& workload);

// Throws Refusal, with a guess at what was meant. Workloads that share a key share its type.
const Key& find_key(const std::string& name);

// "crowd" for groups.crowd.count; empty for a key outside groups.
std::string group_of(const std::string& name);
// Whether a key describes the whole run, so that no sweep or case may vary it.
bool is_run_wide(const std::string& name);
bool names_a_server(const std::string& name);
bool is_for_postgres_only(const std::string& name);

}  // namespace rig
