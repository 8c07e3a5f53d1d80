#pragma once

#include <string>
#include <vector>

namespace rig {

enum class Kind {
  kText,
  kChoice,
  kFlag,
  kCount,
  kCountOrAll,  // "all" is 0
  kPages,
  kDuration,
  kShare,
  kRate,
  kCpus,
  kFolder,
  kScript,
  kDsn,
  kSetting,  // of a real server, which checks it
};

// What a scenario key accepts.
struct Key {
  std::string name;
  Kind kind;
  std::string help;
  std::string default_value;  // empty for none
  double least = 0;
  double most = 0;
  std::vector<std::string> choices;
  bool values_are_variants = false;  // numbers that no line should be fitted through

  bool takes_ranges() const {
    return kind == Kind::kCount || kind == Kind::kCountOrAll || kind == Kind::kPages ||
           kind == Kind::kDuration || kind == Kind::kShare || kind == Kind::kRate;
  }
  bool is_numeric() const { return takes_ranges() && !values_are_variants; }
};

}  // namespace rig
