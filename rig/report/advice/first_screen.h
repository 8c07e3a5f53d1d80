#pragma once

// The answers in plain sentences, for somebody who reads no further.

#include "rig/results/advice.h"

namespace rig {

// "PostgreSQL 16, shared_buffers 32 GB, max_connections 3000"
std::string describe(const Setup& setup);
// The user's own server comes first in `all`.
Strings first_screen(const Question& question, const std::vector<Advice>& all);

}  // namespace rig
