#pragma once

// Everything that a report says, worked out from saved samples alone.

#include <string>
#include <vector>

#include "rig/results/line.h"
#include "rig/results/samples.h"

namespace rig {

inline constexpr char kMissing[] = "missing";  // the status of a point that has not run yet

struct Outcome {
  std::string status = kMissing;
  std::string cause;
  std::vector<const Repetition*> repetitions;  // none unless the status is ok
};

// One operation of one group at one point. Its figures are NaN unless the point is ok.
struct Row {
  int point;
  Group group;
  std::string workload;
  std::string operation;

  ByRound fastest;  // each repetition's fastest slice, in ns per operation
  ByRound means;
  Estimate cost;  // from `fastest`
  double mean_ns = NAN;
  double ops_per_s = NAN;
  Amounts percentiles;  // p50, p90, p99 and max
  Histogram histogram;
  double ops_per_sample = NAN;
  double ops = NAN;          // in one repetition
  double planned_ops = NAN;  // likewise; NaN if time bounds the workload
  Amounts counters;          // per operation
  Amounts split;             // of the mean time in service, in ns per operation
  double slow_share = NAN;   // of its slices, that fell in a slow spell
  int slow_repetitions = 0;  // that had no other slices

  bool is_ok() const { return !fastest.empty(); }
  bool is_extrapolated() const { return planned_ops > ops; }
  // The time for one backend's whole count.
  double total_ns() const { return group.is_paced() ? NAN : mean_ns * planned_ops / group.count(); }
};

// Rows of one operation that differ only along one axis, in sweep order.
struct Series {
  int axis;
  std::vector<int> rows;
};

struct Fit {
  Series series;  // in rising order
  FittedLine line;
};

struct Ratio {
  int axis;
  int baseline;  // rows
  int row;
  Estimate ratio;
  Verdict verdict;
};

// One of the published file's contrasts, between two of our rows.
struct Contrasted {
  int contrast;
  int from;
  int to;
  Estimate ours;
  double published = NAN;
  double our_divisor = NAN;  // the value of Contrast::per
  double published_divisor = NAN;
};

struct Summary {
  // It keeps a reference to the run.
  explicit Summary(const Run& saved);

  const Scenario& scenario() const { return run.header.scenario; }
  const Point& point_of(int row) const { return scenario().points[rows[row].point]; }
  // The measured rows, grouped along an axis. A series may have only one.
  std::vector<Series> series_along(int axis) const;
  // The published figure for this row, or null.
  const Figure* figure_for(int row) const;

  bool is_partial() const { return repetitions_done < repetitions_wanted; }
  bool has_failures() const;

  const Run& run;
  std::vector<Outcome> outcomes;  // one per point
  std::vector<Row> rows;          // in sweep order
  std::vector<Fit> fits;
  std::vector<Ratio> ratios;
  std::vector<Contrasted> contrasts;
  int repetitions_done = 0;  // of the points that have neither failed nor been refused
  int repetitions_wanted = 0;
  double reference_ns = NAN;  // the reference loop's time outside slow spells
  double slow_share = 0;      // of all slices
  double slowdown = NAN;      // the loop's median time in slow spells, over reference_ns
};

}  // namespace rig
