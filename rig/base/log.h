#pragma once

// Messages for people, on stderr.

#include <string>

namespace rig {

void log_info(const std::string& message);
void log_warning(const std::string& message);
void log_error(const std::string& message);

// A last line that is redrawn in place, and that messages scroll above. Empty text removes it.
void show_status(const std::string& text);

// A terminal that understands escape sequences.
bool is_terminal(int fd);
// The same, unless NO_COLOR is set.
bool wants_colour(int fd);

}  // namespace rig
