#include "rig/report/sentences.h"

#include <fmt/core.h>

#include <algorithm>

#include "rig/base/units.h"
#include "rig/report/operation_rows.h"
#include "rig/report/qualifiers.h"

namespace rig {
namespace {

constexpr double kClearPeak = 1.1;

std::string time_in_words(const Estimate& time) {
  return format_time(time.value) + range(time, time_unit_for(time.value).nanoseconds, " to ");
}

std::string times(const Estimate& ratio) {
  return format_number(ratio.value) + " times" + range(ratio, 1, " to ");
}

std::string still_possible(const Estimate& ratio, const char* less, const char* more) {
  if (!ratio.has_interval()) return "one repetition gives no interval";
  return "anything " + span_in_percent(ratio, less, more) + " is still possible";
}

double two_digits(double value) {
  const double step = std::pow(10, std::floor(std::log10(value)) - 1);
  return std::round(value / step) * step;
}

class LineInWords {
 public:
  LineInWords(const Summary& summary, const Fit& fit)
      : summary_(summary),
        fit_(fit),
        rows_(summary.side_by_side(fit.series.rows)),
        first_(fit.series.rows.front()),
        last_(fit.series.rows.back()),
        key_(summary.scenario().axes[fit.series.axis].key),
        unit_(unit_of(summary, key_, last_)),
        scale_(scale_of(summary, key_, last_)) {}

  std::string time() const {
    const FittedLine& line = fit_.line;
    const std::string ends =
        fmt::format("from {} to {} {}", cost_at(first_), cost_at(last_), counted());
    if (line.shape == FittedLine::kNotLinear) {
      const int from = fit_.series.rows.end()[-2];
      const double step = (row(last_).cost.value - row(from).cost.value) / (x(last_) - x(from));
      return fmt::format("the time goes {}, but not in a straight line; past {}, each {} {} {}",
                         trim(ends), place(from), unit_, verb(step), format_time(std::abs(step)));
    }
    if (line.slopes.empty())
      return fmt::format("the time goes {}; no round has every point yet", trim(ends));
    const Estimate factor{1 + line.growth.value, 1 + line.growth.low, 1 + line.growth.high};
    if (line.shape == FittedLine::kFlat) {
      return fmt::format("flat, {}: it changes by at most {:.0f}%", trim(ends),
                         std::ceil(100 * std::max(-line.growth.low, line.growth.high)));
    }
    if (line.shape == FittedLine::kUnclear && line.slope.has_interval()) {
      return fmt::format("no clear trend in the time, {}: {}", trim(ends),
                         still_possible(factor, "less", "more"));
    }
    const Estimate size = line.slope.value >= 0
                              ? line.slope
                              : Estimate{-line.slope.value, -line.slope.high, -line.slope.low};
    const std::string text =
        fmt::format("each {} {} {}, from {} to {}", unit_, verb(line.slope.value),
                    time_in_words(size), cost_at(first_), cost_at(last_));
    if (!line.slope.has_interval()) return text + "; one repetition gives no interval";
    return text + (layout().empty() ? doubling() : "") +
           (fit_.series.rows.size() == 2 ? "; from two points only" : "");
  }

  std::string layout() const {
    const bool has_trend =
        fit_.line.shape != FittedLine::kFlat && fit_.line.shape != FittedLine::kUnclear;
    const auto [least, most] =
        std::ranges::minmax(fit_.series.rows, {}, [&](int index) { return row(index).cost.value; });
    return has_trend ? on_memory_layout(summary_, row(least), row(most)) : "";
  }

  std::string throughput() const {
    const Estimate ratio =
        Difference(row(first_), row(last_), Difference::kByRound, kRisk).rate_ratio;
    std::string ends =
        fmt::format("from {} a second at {} to {} at {} {}", rate_in_words(row(first_).rate.value),
                    place(first_), rate_in_words(row(last_).rate.value), place(last_), counted());
    ends = trim(ends);
    const auto rate = [&](int index) { return row(index).rate.value; };
    const int peak = std::ranges::max(fit_.series.rows, {}, rate);
    if (row(peak).rate.low > kClearPeak * std::max(rate(first_), rate(last_)))
      ends += fmt::format(", with a peak of {} at {}", rate_in_words(rate(peak)), place(peak));
    if (!ratio.excludes(1))
      return "throughput goes " + ends + ": " + still_possible(ratio, "less", "more");
    if (ratio.value > 1) return "throughput rises to " + times(ratio) + " as much, " + ends;
    return fmt::format("throughput falls by {} ({} to {}), {}", format_percent(1 - ratio.value),
                       format_percent(1 - ratio.high), format_percent(1 - ratio.low), ends);
  }

 private:
  const Row& row(int index) const { return rows_.at(index); }
  double x(int index) const {
    return summary_.point_of(index).coordinates[fit_.series.axis].number;
  }
  std::string place(int index) const { return scale_.format(x(index)); }
  std::string cost_at(int index) const {
    return format_time(row(index).cost.value) + " at " + place(index);
  }
  std::string counted() const {
    return scale_.unit == Scale::kCount ? plural_of(unit_) : "of " + scale_.label;
  }
  static const char* verb(double slope) { return slope >= 0 ? "adds" : "takes off"; }

  std::string doubling() const {
    const FittedLine& line = fit_.line;
    const double at = line.intercept.value / line.slope.value + 2 * x(first_);
    if (line.slope.value <= 0 || !(at > x(first_))) return "";
    const std::string where = scale_.unit == Scale::kCount
                                  ? count_of(at >= 1 ? std::round(two_digits(at)) : at, unit_)
                                  : scale_.format(at);
    return at <= x(last_) ? "; the time doubles at about " + where
                          : "; the time would double at about " + where + " (extrapolated)";
  }

  const Summary& summary_;
  const Fit& fit_;
  std::map<int, Row> rows_;
  int first_;
  int last_;
  std::string key_;
  std::string unit_;
  Scale scale_;
};

// The time per operation is least where it has the least waking up to do, which is at the highest
// rate.
std::string lag_in_words(const Summary& summary, const Fit& fit) {
  const Row& busiest = summary.rows[fit.series.rows.back()];
  std::string text =
      fmt::format("each takes {}, so lag grows without bound from about {} a second at the latest",
                  time_in_words(busiest.cost), rate_in_words(busiest.rate.value));
  const auto fell_behind = [&](int row) { return summary.rows[row].fell_behind(); };
  const auto first_behind = std::ranges::find_if(fit.series.rows, fell_behind);
  const auto rate = [&](int row) { return rate_in_words(summary.rows[row].primary_rate()); };
  if (first_behind == fit.series.rows.end())
    return text +
           ". That is extrapolated: the standby kept up with all that the primary did, which was "
           "at most " +
           rate(fit.series.rows.back());
  if (first_behind == fit.series.rows.begin())
    return text + ". It was behind even at " + rate(*first_behind);
  return text + ". It kept up at " + rate(first_behind[-1]) + ", and not at " + rate(*first_behind);
}

std::string in_words(const Summary& summary, const Fit& fit, const LineInWords& words) {
  if (summary.rows[fit.series.rows.front()].is_replay() &&
      key_in_group(summary.scenario().axes[fit.series.axis].key) == "rate")
    return lag_in_words(summary, fit);
  const auto is_flat_out = [&](int row) { return summary.rows[row].runs_flat_out(); };
  if (!std::ranges::all_of(fit.series.rows, is_flat_out)) return words.time();
  return words.throughput() +
         (fit.line.shape == FittedLine::kUnclear ? "" : ". Per operation, " + words.time());
}

// The winner is the subject, so that every factor is above 1.
std::string in_words(const Summary& summary, const Ratio& ratio, const std::map<int, Row>& sides) {
  const bool swaps = ratio.verdict == Verdict::kSlower;
  const int subject = swaps ? ratio.baseline : ratio.row;
  const int other = swaps ? ratio.row : ratio.baseline;
  const Row& ours = sides.at(subject);
  const Row& theirs = sides.at(other);
  const std::string we = side_name(summary, ratio, subject);
  const std::string they = side_name(summary, ratio, other);
  const Estimate gain = swaps ? ratio.ratio : ratio.ratio.inverse();

  const bool counts_differ = ours.group.count != theirs.group.count;
  const bool by_rate = ours.runs_flat_out() && theirs.runs_flat_out() && !counts_differ;
  const std::string figures =
      by_rate ? fmt::format("{} a second against {}", rate_in_words(ours.rate.value),
                            rate_in_words(theirs.rate.value))
              : fmt::format("{} each against {}", format_time(ours.cost.value),
                            format_time(theirs.cost.value));
  std::string text;
  if (ratio.depends_on_latencies) {
    text = fmt::format("whether {} or {} is faster depends on the machine's latencies ({})", we,
                       they, figures);
  } else if (ratio.verdict == Verdict::kInconclusive) {
    text = fmt::format("{} is not shown to differ from {} ({}): {}", we, they, figures,
                       by_rate ? still_possible(gain, "fewer", ("more " + ours.operations).c_str())
                               : still_possible(ratio.ratio, "less time", "more"));
  } else if (by_rate) {
    text =
        fmt::format("{} does {} the {} of {}: {}", we, times(gain), ours.operations, they, figures);
  } else {
    text = fmt::format("{} is {} as fast as {}{}: {}", we, times(gain), they,
                       counts_differ ? " per backend" : "", figures);
  }
  if (const std::vector<double>& at = ratio.ratios_at_factors; !at.empty()) {
    text += fmt::format(". With the latencies halved and doubled, it is {} and {} times as fast",
                        format_number(swaps ? at[0] : 1 / at[0]),
                        format_number(swaps ? at[1] : 1 / at[1]));
  }
  if (counts_differ) {
    text += fmt::format(". But they have {} and {} backends, which do {} and {} a second",
                        ours.group.count, theirs.group.count, rate_in_words(ours.rate.value),
                        rate_in_words(theirs.rate.value));
  }
  if (ratio.basis == Basis::kFastestSlice || ratio.p99_verdict == Verdict::kInconclusive)
    return text;
  const bool is_lower = ours.p99.value < theirs.p99.value;
  return text + fmt::format(". {} p99 is {}, {} against {}",
                            is_lower || ratio.verdict == Verdict::kInconclusive ? "Its" : "But its",
                            is_lower ? "lower" : "higher", format_time(ours.p99.value),
                            format_time(theirs.p99.value));
}

std::string in_words(const Row& row) {
  const std::string rate =
      fmt::format("{} {} a second", rate_in_words(row.rate.value), row.operations);
  if (row.is_replay()) {
    return fmt::format(
        "{} for each of the primary's operations, so lag grows without bound from about {} a "
        "second at the latest. The primary did {}",
        time_in_words(row.cost), rate_in_words(row.rate.value), rate_in_words(row.primary_rate()));
  }
  if (row.basis == Basis::kFastestSlice)
    return time_in_words(row.cost) + " each at best, and " + rate + " on average";
  std::string text = fmt::format(
      "{}, {} {}", rate, row.group.is_paced() ? "with a mean latency of" : "taking on average",
      time_in_words(row.cost));
  if (row.p99s.empty()) return text;
  text += "; the p99 is " + format_time(row.p99.value);
  return row.p99.value >= row.cost.value
             ? text
             : text + ", but a few took up to " + format_time(row.percentiles.at("max"));
}

}  // namespace

std::string finding(const Summary& summary, const Fit& fit) {
  const auto name = [&](int row) { return variant_name(summary, row, fit.series.axis); };
  const LineInWords words(summary, fit);
  return in_words(summary, fit, words) + "." + words.layout() +
         qualifiers(summary, fit.series.rows, name);
}

std::string finding(const Summary& summary, const Ratio& ratio) {
  const auto name = [&](int row) { return side_name(summary, ratio, row); };
  const std::map<int, Row> sides = summary.side_by_side({ratio.baseline, ratio.row});
  const std::string layout =
      ratio.verdict == Verdict::kInconclusive
          ? ""
          : on_memory_layout(summary, sides.at(ratio.baseline), sides.at(ratio.row));
  return in_words(summary, ratio, sides) + "." + layout +
         qualifiers(summary, {ratio.baseline, ratio.row}, name);
}

std::string finding(const Summary& summary, int row) {
  return in_words(summary.rows[row]) + "." + qualifiers(summary, {row}, [](int) { return ""; });
}

std::string side_name(const Summary& summary, const Ratio& ratio, int row) {
  const auto label_of = [&](int side) { return summary.point_of(side).server.label; };
  return !label_of(row).empty() && label_of(ratio.baseline) != label_of(ratio.row)
             ? label_of(row)
             : variant_name(summary, row, ratio.axis);
}

}  // namespace rig
