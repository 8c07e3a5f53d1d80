#pragma once

// The cases that answer an operator's question. A small real server gives what a statement or a
// drop costs at any size, and the emulator what the user's sizes add. rig/results/advice.h puts
// them together.

#include "rig/scenario/load.h"

namespace rig {

// The scenario holds the question, with its cases filled in. Throws Refusal.
Scenario advise_scenario(Question question, const Overrides& overrides);

}  // namespace rig
