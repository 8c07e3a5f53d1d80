#pragma once

// Samples as JSON text. The decoders throw Refusal for anything that is not what they expect.

#include <string>
#include <string_view>
#include <variant>

#include "rig/results/samples.h"

namespace rig {

// Raise it only together with a migration, and a new fixture in tests/rig/results/.
inline constexpr int kFormatVersion = 1;

// Each is one line, without its end. A DSN's password is never written.
std::string encode(const Header& header);
std::string encode(const Repetition& repetition);
std::string encode(const Profile& profile);
std::string encode(const Point& point);
std::string encode(const Question& question);

using SavedLine = std::variant<Repetition, Profile>;

Header decode_header(std::string_view text);
SavedLine decode_record(std::string_view text);
Point decode_point(std::string_view text);

}  // namespace rig
