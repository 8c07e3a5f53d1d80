#pragma once

#include <string>

#include "rig/report/document.h"

namespace rig {

struct Terminal {
  bool draws_charts = false;
  bool uses_colour = false;
};

// At most 80 columns wide.
std::string to_text(const Document& document, Terminal terminal = {});
std::string to_markdown(const Document& document);
// One page that loads nothing, and has no script.
std::string to_html(const Document& document);

}  // namespace rig
