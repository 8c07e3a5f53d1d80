#pragma once

// What to change, for somebody who reads no further.

#include "rig/base/text.h"
#include "rig/studies/advise/advice.h"

namespace rig {

struct Recommendation {
  std::string id;       // stable, for programs; docs/advise.md lists them
  double amount = NAN;  // that goes with it
  std::string limit;    // "Memory limits"
  std::string cause;    // a clause
  std::string remedy;   // an order, in lower case
};

// What limits the server first comes first. The drop job is no limit, and comes last.
std::vector<Recommendation> changes_for(const Question& question, const Advice& advice);
// "1 unused slot costs "
std::string that_cost(double count, const std::string& noun);
// "3% (1 to 5) of your script's throughput, measured"
std::string loss_in_words(const Advice& advice, bool is_open);

inline constexpr std::size_t kFirstScreen = 5;  // sentences
// One sentence each, the weightiest first. The user's own server comes first in `all`.
Strings decision_in_words(const Question& question, const std::vector<Advice>& all);

}  // namespace rig
