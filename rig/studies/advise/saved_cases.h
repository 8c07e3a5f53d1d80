#pragma once

// The saved cases of one setup, by their parts, and arithmetic on their figures. A figure is NaN if
// its case has not been measured, and NaN passes through.

#include <string>

#include "rig/stats/summary.h"
#include "rig/studies/advise/question.h"

namespace rig {

class SavedCases {
 public:
  SavedCases(const Summary& summary, const Setup& setup) : summary_(summary), setup_(setup) {}

  bool has(const std::string& part) const { return setup_.cases.contains(part); }
  bool are_one(const std::string& part, const std::string& other) const {
    return point(part) == point(other);
  }
  const Row& row(const std::string& part, const std::string& group = "probe") const;
  double number(const std::string& part, const std::string& key) const;
  // Each repetition's value of a figure.
  std::vector<double> usage(const std::string& part, const std::string& name) const;

  // Of one operation.
  Estimate time(const std::string& part, const std::string& group = "probe") const;
  // The second's time over the first's, round by round: less the first's, or as a share of it. The
  // second has more to do, so a gain is noise: it counts as 0, in a range that is as wide.
  Estimate time_added(const std::string& before, const std::string& after) const;
  Estimate share_added(const std::string& before, const std::string& after) const;

 private:
  int point(const std::string& part) const;

  const Summary& summary_;
  const Setup& setup_;
};

inline Estimate exactly(double value) { return {value, value, value}; }
// For figures whose errors are independent: their distances to each end add as squares.
Estimate operator+(const Estimate& a, const Estimate& b);
Estimate operator-(const Estimate& a, const Estimate& b);
// By a factor that is only known to lie in its range, or to be 1.
Estimate scaled(const Estimate& figure, const Estimate& factor);
Estimate at_least_zero(const Estimate& figure);

// For a function that never falls.
Estimate each_of(const Estimate& figure, auto function) {
  return {function(figure.value), function(figure.low), function(figure.high)};
}

}  // namespace rig
