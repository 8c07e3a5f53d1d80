#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace rig {

using Strings = std::vector<std::string>;

std::string lower(std::string_view text);
std::string_view trim(std::string_view text);
Strings split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);
// "a, b or c"
std::string list_in_words(const Strings& parts, std::string_view conjunction);

// The choice that is a likely typing error away from `word`, or nothing.
std::string closest(std::string_view word, const Strings& choices);
// "did you mean 'x'?" where one is close, and otherwise the choices.
std::string suggest(std::string_view word, const Strings& choices);

// Users' text on one line, with no control character left to steer a terminal.
std::string printable(std::string_view text);
// Users' text in quotes for a message, shortened if it is long.
std::string in_quotes(std::string_view text);
// One printable word that a shell reads back as exactly this text. Message ends need $'...'.
std::string shell_quoted(std::string_view text);
std::string shell_line(Strings words);

// Terminal columns of UTF-8 text.
std::size_t width_of(std::string_view text);
// Breaks at spaces, and inside a word that is longer than a line.
Strings wrap(std::string_view text, std::size_t width);

}  // namespace rig
