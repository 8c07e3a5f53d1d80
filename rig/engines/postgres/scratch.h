#pragma once

// Folders for throwaway clusters. Every process that uses one holds its lock, so a free lock shows
// that they have all gone, however they ended.

#include <sys/types.h>

#include "rig/base/files.h"

namespace rig {

struct User {
  uid_t uid;
  gid_t gid;
};
// Under root that is `nobody`. Throws Refusal.
User servers_user();

// Where they go: $TMPDIR; or /tmp, with a warning, if a server could not use that.
Path scratch_root();

struct Scratch {
  explicit Scratch(User owner);

  Path folder;
  Fd lock;  // to be inherited
};

// With the System V objects that a killed server leaves. Only once its processes have gone.
void remove_scratch(const Path& folder);
// The same, but only if connrig made the folder on this host, for this user, and its lock is free.
// Returns whether it has gone.
bool remove_if_abandoned(const Path& folder);
// All such under scratch_root().
void remove_abandoned_scratch();

}  // namespace rig
