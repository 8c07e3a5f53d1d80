#pragma once

// Every figure of the advice, by the question that it answers, with its reason and its check.

#include <string>
#include <vector>

#include "rig/report/advice/rough.h"
#include "rig/results/advice.h"

namespace rig {

struct Answer {
  std::string name;  // for programs
  std::string row;   // its place in the topic's table
  std::string column;
  Estimate figure;
  Unit unit;
  std::string cell;
  std::int64_t batch = 0;
  bool is_extrapolated = false;
};

struct Topic {
  std::string title;
  std::string caption;
  std::string rows_are;
  std::vector<Answer> answers;
  std::string why;
  std::string sources;
  Strings check;  // a command
};

// Those that apply. One of a kind has the same title for every setup.
std::vector<Topic> topics_of(const Question& question, const Advice& advice);

std::string connections_that_cost(const CrowdCost& crowd, double share);

}  // namespace rig
