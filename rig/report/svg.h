#pragma once

// Drawings that need no style sheet, so that each can be saved as a file of its own.

#include <string>

#include "rig/report/document.h"

namespace rig {

// Safe in an element's text, and in a quoted attribute.
std::string xml_escaped(const std::string& text);

std::string to_svg(const Chart& chart);
std::string to_svg(const Ranking& ranking);
std::string to_svg(const Bars& bars);
std::string to_svg(const FlameGraph& graph);

}  // namespace rig
