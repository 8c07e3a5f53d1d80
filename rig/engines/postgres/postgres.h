#pragma once

#include <memory>
#include <string>

#include "rig/base/event_loop.h"
#include "rig/base/files.h"
#include "rig/base/text.h"
#include "rig/engines/engine.h"

namespace rig {

std::unique_ptr<Engine> make_postgres(EventLoop& loop);

// Both throw Refusal.
Path default_bindir();
// "9.6" or "13".
std::string release_in(const Path& bindir);
// Every folder with a working server, where packages put them and on the PATH.
std::vector<Path> installed_bindirs();
// The same release if the emulator knows it. A server that is newer than every preset, as a build
// of master is, stands beside the newest.
std::string nearest_release(const std::string& release);
// Its emulated twin's settings, where the build differs from its release's preset: KEY=VALUE.
Strings build_details_in(const Path& bindir);

}  // namespace rig
