#pragma once

// Saved text back to a Run, checked so that later stages may trust it. Throws Refusal.

#include <string>
#include <string_view>

#include "rig/results/samples.h"

namespace rig {

inline constexpr char kHeaderFile[] = "run.json";
inline constexpr char kSamplesFile[] = "samples.jsonl";

// A last line without its end was torn by a crash, and is left out. `folder` is for messages.
Run parse_run(std::string_view header, std::string_view samples, const std::string& folder);

// Folded stacks: "main;f;g 12" on each line.
NumberMap parse_stacks(std::string_view text);
std::string format_stacks(const NumberMap& stacks);

}  // namespace rig
