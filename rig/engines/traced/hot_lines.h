#pragma once

#include "rig/engines/traced/control.h"
#include "rig/engines/traced/symbols/layout.h"

namespace rig::traced {

// What a line serves, such as " (root of accounts_pkey)"; or nothing.
using NoteOnLine = std::function<std::string(const Field&)>;

// Of the session that has just ended, the dearest structure first.
std::vector<HotLine> hot_lines_of(const Control& control, const Layout& layout,
                                  const Program& backend, const NoteOnLine& note_on);

}  // namespace rig::traced
