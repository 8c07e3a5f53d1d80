#pragma once

// A TOML document as flat, dotted keys in the order that they were written. So [a] b = 1,
// a.b = 1 and "a.b" = 1 are all the same.

#include <map>
#include <string>
#include <vector>

#include "rig/base/errors.h"
#include "rig/scenario/key.h"
#include "rig/scenario/settings.h"

namespace rig {

struct Scalar {
  enum Type { kString, kNumber, kBoolean };
  Type type;
  std::string text;
};

struct Entry {
  std::string key;
  std::vector<Scalar> values;  // exactly one, unless it is a list
  bool is_list = false;
  std::string place;  // "FILE:LINE", or the option that gave it

  // "PLACE: KEY: problem"
  Refusal refusal(const std::string& problem) const;
  // Returns step(). A Refusal from that gets the place and the key in front.
  auto explained(auto step) const -> decltype(step()) try {
    return step();
  } catch (const Refusal& problem) {
    throw refusal(problem.what());
  }
  // Its one value, which must be of a type that the key takes.
  Value single(const Key& spec) const;
  // All its values, with ranges spelt out.
  std::vector<Value> several(const Key& spec) const;
};

struct TomlTable {
  std::string place;
  std::vector<Entry> entries;
  std::map<std::string, std::vector<TomlTable>> arrays;  // [[name]]
};

// Text as a TOML string, in quotes. It may have several lines.
std::string toml_string(const std::string& text);

// `name` is the file's, for messages.
TomlTable parse_toml(const std::string& text, const std::string& name);

}  // namespace rig
