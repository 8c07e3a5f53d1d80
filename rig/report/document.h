#pragma once

// A report before it has a format. Every string here is plain text, whoever wrote it: each format
// escapes all of them.

#include <string>
#include <variant>
#include <vector>

#include "rig/base/text.h"
#include "rig/stats/statistics.h"
#include "rig/store/samples.h"

namespace rig {

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
};

struct Bullets {
  Strings items;
  bool are_warnings = false;
};

struct ShellCommand {
  Strings words;
};

// Lines that keep their ends and their indents, such as a script's.
struct Listing {
  std::string text;
  bool is_indented = true;  // in plain text; not if a string of several lines would take it in

  // Each is printable.
  Strings lines() const;
};

struct Table {
  std::string caption;
  Strings header;
  std::size_t key_columns = 1;  // they come first, and say what a row is about
  std::vector<Strings> rows;
};

struct Scale {
  enum Unit { kCount, kPages, kTime, kShare, kRate };

  std::string label;
  Unit unit = kCount;
  bool is_logarithmic = false;

  std::string format(double value) const;
};

struct Curve {
  struct Dot {
    double x;
    Estimate y;
  };

  std::string label;
  std::vector<Dot> dots;
  bool is_published = false;
};

struct Chart {
  static constexpr std::size_t kMaxCurves = 8;

  std::string title;
  Scale x;
  Scale y;
  std::vector<Curve> curves;
  bool is_distribution = false;  // drawn as steps
  bool suits_a_terminal = false;
};

// These four are drawn only in HTML.
struct Ranking {
  std::string title;
  Scale scale;
  std::vector<std::pair<std::string, Estimate>> bars;
};

struct Bars {
  std::string title;
  Strings parts;
  std::vector<std::pair<std::string, std::vector<double>>> bars;  // nanoseconds of each part
};

struct FlameGraph {
  NumberMap stacks;
};

// The 64 bytes of a cache line.
struct LineMap {
  std::string title;
  std::vector<LineField> fields;
};

using Block = std::variant<Heading, Paragraph, Bullets, ShellCommand, Listing, Table, Chart,
                           Ranking, Bars, FlameGraph, LineMap>;

struct Document {
  std::string title;
  std::vector<Block> blocks;
  Strings legend;  // "column: its meaning", gathered for whoever ends the document

  void explain(const std::string& term, const std::string& meaning);
  void add(Block block) { blocks.push_back(std::move(block)); }
  // Neither adds anything if there are no items.
  void add_bullets(const Strings& items, bool are_warnings = false);
  void add_section(const std::string& heading, const Strings& items, bool are_warnings = false);
};

// The part of an axis that holds some values, and where on it each lies.
class Span {
 public:
  Span(const Scale& scale, const std::vector<double>& values);
  // From 0 to 1.
  double position(double value) const;
  // Round values to label.
  std::vector<double> ticks() const;
  double least() const { return least_; }
  double most() const { return most_; }

 private:
  Scale scale_;
  double least_;
  double most_;
};

Span x_span(const Chart& chart);
Span y_span(const Chart& chart);

struct Terminal {
  bool draws_charts = false;
  bool uses_colour = false;
};

// At most 80 columns wide.
std::string to_text(const Document& document, Terminal terminal = {});
std::string to_markdown(const Document& document);
// One page that loads nothing, and has no script.
std::string to_html(const Document& document);

// Drawings that need no style sheet, so that each can be saved as a file of its own.

// Safe in an element's text, and in a quoted attribute.
std::string xml_escaped(const std::string& text);

std::string to_svg(const Chart& chart);
std::string to_svg(const Ranking& ranking);
std::string to_svg(const Bars& bars);
std::string to_svg(const FlameGraph& graph);
std::string to_svg(const LineMap& map);

}  // namespace rig
