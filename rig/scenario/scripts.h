#pragma once

// What a key such as `script` stands for: SQL, a file, or a mix of files and pgbench's built-in
// scripts, as in "select-only@9,transfer.pgbench@1".

#include <string>
#include <vector>

#include "rig/base/files.h"
#include "rig/scenario/settings.h"

namespace rig {

struct Script {
  std::string name;  // the file's, as the user wrote it; empty for SQL that was given as it is
  std::string text;  // empty for a built-in one
  int weight = 1;

  bool is_built_in() const { return text.empty(); }
  // "transfer.pgbench:3", or "line 3".
  std::string place(int line) const;
};

// Fills in value.content, so that the value needs no file from then on. A mix becomes one text, in
// which a comment starts each script. Throws Refusal.
void read_scripts(Value& value, const Path& folder);
// For a value that has been through that.
std::vector<Script> scripts_in(const Value& value);

}  // namespace rig
