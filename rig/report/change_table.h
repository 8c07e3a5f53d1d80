#pragma once

#include <string>

#include "rig/report/document.h"
#include "rig/results/row.h"

namespace rig {

// Before, after and change, narrow enough for a mail.
class ChangeTable {
 public:
  ChangeTable(const std::string& before, const std::string& after);

  // A line for the headline, and one for the p99 unless the headline is the fastest slice. `after`
  // is null if it was not measured. `mark` follows the verdict.
  void add(const std::string& name, const Row& before, const Row* after,
           const Difference& difference, const std::string& mark = "");
  void add_to(Document& document) const;

 private:
  Table table_;
  bool has_simulated_ = false;
};

}  // namespace rig
