#include "rig/report/document.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "rig/base/units.h"

namespace rig {
namespace {

constexpr double kChartWidth = 380;  // so that a phone need not shrink the letters
constexpr double kFlameWidth = 760;
constexpr double kLetter = 6.8;  // about, at the font's size
constexpr double kLine = 18;

// Okabe and Ito's palette, which colour-blind readers can tell apart.
const char* colour(std::size_t index) {
  constexpr const char* kColours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000", "#888888"};
  return kColours[index % std::size(kColours)];
}

std::string clipped(const std::string& text, double room) {
  const auto letters = static_cast<std::size_t>(room / kLetter);
  if (width_of(text) <= letters) return text;
  return letters < 4 ? "" : wrap(text, letters - 2).front() + "..";
}

class Canvas {
 public:
  void text(double x, double y, const std::string& words, const char* anchor = "start",
            const char* extra = "") {
    body_ += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}"{}>{}</text>)", x, y,
                         anchor, extra, xml_escaped(words));
  }

  void box(double x, double y, double width, double height, const std::string& fill,
           const std::string& hint) {
    body_ += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"><title>{}</title></rect>)",
        x, y, width, height, fill, xml_escaped(hint));
  }

  void dot(double x, double y, const char* stroke, bool hollow, const std::string& hint) {
    body_ += fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" stroke="{}" stroke-width="1.5" fill="{}"><title>{}</title></circle>)",
        x, y, hollow ? 4 : 2.5, stroke, hollow ? "#fff" : stroke, xml_escaped(hint));
  }

  void line(const std::string& points, const char* stroke, double width, bool dashed = false) {
    body_ += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="{}"{}/>)",
                         points, stroke, width, dashed ? R"( stroke-dasharray="4 4")" : "");
  }

  void band(const std::string& points, const char* fill) {
    body_ += fmt::format(R"(<polygon points="{}" fill="{}" opacity="0.16"/>)", points, fill);
  }

  // Returns where it ends.
  double title(const std::string& words) {
    constexpr double kBoldLetter = 7.2;
    double y = 0;
    for (const std::string& part : wrap(printable(words), (kChartWidth - 8) / kBoldLetter))
      text(4, y += 16, part, "start", R"( font-weight="bold")");
    return y + 6;
  }

  // Entries flow in lines below `top`. Returns where they end.
  double legend(const Strings& labels, const std::vector<bool>& hollow, double top) {
    std::size_t ink = 0;
    double x = 16;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const std::string label = clipped(labels[i], kChartWidth - 40);
      const double width = 28 + kLetter * width_of(label);
      if (x > 16 && x + width > kChartWidth) {
        x = 16;
        top += kLine;
      }
      // A published curve has the colour of ours before it.
      i < hollow.size() && hollow[i] ? dot(x + 5, top - 4, colour(ink - 1), true, labels[i])
                                     : box(x, top - 9, 10, 10, colour(ink++), labels[i]);
      text(x + 15, top, label);
      x += width;
    }
    return top + 12;
  }

  std::string finish(double height, const std::string& name, double width = kChartWidth) const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1:.0f}" width="{0}" role="img" aria-label="{2}" )"
        R"(font-family="sans-serif" font-size="12" fill="#222"><rect width="{0}" height="{1:.0f}" fill="#fff"/>{3}</svg>)",
        width, height, xml_escaped(name), body_);
  }

 private:
  std::string body_;
};

std::string point(double x, double y) { return fmt::format("{:.1f},{:.1f} ", x, y); }

struct Plot {
  static constexpr double kLeft = 58;
  static constexpr double kRight = kChartWidth - 22;
  static constexpr double kHeight = 190;

  double bottom() const { return top + kHeight; }
  double x(double value) const { return kLeft + (kRight - kLeft) * horizontal.position(value); }
  double y(double value) const { return bottom() - kHeight * vertical.position(value); }

  Span horizontal;
  Span vertical;
  double top;
};

void draw_axes(const Chart& chart, const Plot& plot, Canvas& canvas) {
  for (const double tick : plot.vertical.ticks()) {
    canvas.line(point(Plot::kLeft, plot.y(tick)) + point(Plot::kRight, plot.y(tick)), "#e4e4e4", 1);
    canvas.text(Plot::kLeft - 8, plot.y(tick) + 4, chart.y.format(tick), "end");
  }
  double taken = 0;  // by the labels so far
  for (const double tick : plot.horizontal.ticks()) {
    const double half = kLetter * (width_of(chart.x.format(tick)) + 1) / 2;
    if (plot.x(tick) - half < taken) continue;
    taken = plot.x(tick) + half;
    canvas.line(point(plot.x(tick), plot.bottom()) + point(plot.x(tick), plot.bottom() + 4), "#888",
                1);
    canvas.text(plot.x(tick), plot.bottom() + kLine, chart.x.format(tick), "middle");
  }
  canvas.line(point(Plot::kLeft, plot.top) + point(Plot::kLeft, plot.bottom()) +
                  point(Plot::kRight, plot.bottom()),
              "#888", 1);
  const char* note = !chart.x.is_logarithmic  ? ""
                     : chart.y.is_logarithmic ? " (both logarithmic)"
                                              : " (logarithmic)";
  canvas.text((Plot::kLeft + Plot::kRight) / 2, plot.bottom() + 2 * kLine,
              clipped(chart.x.label, kChartWidth / 2) + note, "middle");
}

void draw_curve(const Chart& chart, const Curve& curve, const char* ink, const Plot& plot,
                Canvas& canvas) {
  std::string middle;
  std::string upper;
  std::string lower;
  double previous =
      chart.y.is_logarithmic ? 1 : 0;  // a tail falls from all, and a share rises from none
  for (const Curve::Dot& dot : curve.dots) {
    const double x = plot.x(dot.x);
    if (chart.is_distribution) middle += point(x, plot.y(previous));
    middle += point(x, plot.y(previous = dot.y.value));
    if (!dot.y.has_interval()) continue;
    upper += point(x, plot.y(dot.y.high));
    lower.insert(0, point(x, plot.y(dot.y.low)));
  }
  if (!upper.empty()) canvas.band(upper + lower, ink);
  canvas.line(middle, ink, curve.is_published ? 1 : 2, curve.is_published);
  if (chart.is_distribution) return;
  for (const Curve::Dot& dot : curve.dots) {
    canvas.dot(plot.x(dot.x), plot.y(dot.y.value), ink, curve.is_published,
               fmt::format("{}: {} at {}", curve.label, chart.y.format(dot.y.value),
                           chart.x.format(dot.x)));
  }
}

struct Frame {
  double samples = 0;
  std::map<std::string, Frame> callees;
};

// Callers are on top. Returns the lowest edge that it drew.
double draw_callees(const Frame& caller, double x, double y, double total, Canvas& canvas) {
  double bottom = y;
  for (const auto& [name, frame] : caller.callees) {
    const double width = kFlameWidth * frame.samples / total;
    if (width >= 1) {
      const std::size_t shade = std::accumulate(name.begin(), name.end(), std::size_t{0}) * 37;
      canvas.box(x, y, width - 0.5, kLine - 1,
                 fmt::format("hsl({},85%,{}%)", 12 + shade % 36, 68 + shade % 11),
                 fmt::format("{}: {:.1f}%", name, 100 * frame.samples / total));
      canvas.text(x + 3, y + 13, clipped(name, width - 6), "start", R"( pointer-events="none")");
      bottom = std::max(bottom, draw_callees(frame, x, y + kLine, total, canvas));
    }
    x += width;
  }
  return bottom;
}

}  // namespace

std::string xml_escaped(const std::string& text) {
  std::string result = printable(text);
  for (const auto& [sign, entity] :
       {std::pair{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}})
    result = join(split(result, sign), entity);
  return result;
}

std::string to_svg(const Chart& chart) {
  Canvas canvas;
  const Plot plot{x_span(chart), y_span(chart), canvas.title(chart.title) + 10};
  draw_axes(chart, plot, canvas);
  Strings labels;
  std::vector<bool> hollow;
  std::size_t inks = 0;
  for (const Curve& curve : chart.curves) {
    inks += !curve.is_published;
    draw_curve(chart, curve, colour(inks - 1), plot, canvas);
    labels.push_back(curve.label);
    hollow.push_back(curve.is_published);
  }
  return canvas.finish(canvas.legend(labels, hollow, plot.bottom() + 3.3 * kLine), chart.title);
}

std::string to_svg(const Ranking& ranking) {
  std::vector<double> values;
  for (const auto& bar : ranking.bars)
    values.insert(values.end(),
                  {bar.second.value, std::fmin(bar.second.high, 1.3 * bar.second.value)});
  const Span span(ranking.scale, values);
  const double left = 4;
  const auto x = [&](double value) {
    return left + (kChartWidth - left - 70) * span.position(value);
  };
  Canvas canvas;
  double y = canvas.title(ranking.title);
  for (const auto& [label, figure] : ranking.bars) {
    const std::string text = ranking.scale.format(figure.value);
    canvas.text(left, y + 14, clipped(label, kChartWidth - left));
    y += kLine;
    canvas.box(left, y, std::max(x(figure.value) - left, 1.0), kLine - 3,
               label.ends_with("published") ? colour(7) : colour(5), label + ": " + text);
    if (figure.has_interval())
      canvas.line(point(x(figure.low), y + 7.5) + point(x(figure.high), y + 7.5), "#222", 1.5);
    canvas.text(x(std::fmax(figure.value, figure.high)) + 6, y + 12, text);
    y += kLine;
  }
  return canvas.finish(y + 8, ranking.title);
}

// Each bar is its own whole, since the totals may differ a thousandfold.
std::string to_svg(const Bars& bars) {
  const double left = 4;
  const double length = kChartWidth - left - 70;
  Canvas canvas;
  double y = canvas.title(bars.title);
  for (const auto& [label, parts] : bars.bars) {
    const double total = std::accumulate(parts.begin(), parts.end(), 0.0);
    canvas.text(left, y + 14, clipped(label, kChartWidth - left));
    y += kLine;
    double x = left;
    for (std::size_t i = 0; i < parts.size() && total > 0; ++i) {
      canvas.box(x, y, length * parts[i] / total, kLine - 3, colour(i),
                 bars.parts[i] + ": " + format_time(parts[i]));
      x += length * parts[i] / total;
    }
    canvas.text(left + length + 6, y + 12, format_time(total));
    y += kLine;
  }
  return canvas.finish(canvas.legend(bars.parts, {}, y + kLine), bars.title);
}

std::string to_svg(const LineMap& map) {
  constexpr int kAcross = 16;
  constexpr std::size_t kMostListed = 6;
  constexpr double kByte = 21;
  constexpr double kLeft = 30;
  const auto in_words = [](int user) {
    return user == LineField::kSeveral ? "several" : fmt::format("backend {}", user);
  };
  Canvas canvas;
  const double top = canvas.title(map.title) + 4;
  for (int byte = 0; byte < 64; ++byte) {
    const int row = byte / kAcross;
    if (byte % kAcross == 0)
      canvas.text(kLeft - 6, top + row * kByte + 14, std::to_string(byte), "end");
    canvas.box(kLeft + byte % kAcross * kByte, top + row * kByte, kByte - 1, kByte - 1, "#eeeeee",
               fmt::format("byte {}", byte));
  }
  Strings lines;
  for (const LineField& field : map.fields) {
    const std::string use = field.writer != 0 ? "written by " + in_words(field.writer)
                                              : "read by " + in_words(field.reader);
    lines.push_back(fmt::format("{}: {}, {}", field.offset, field.name, use));
    const char* const fill = field.writer == 0                     ? "#777777"
                             : field.writer == LineField::kSeveral ? colour(1)
                                                                   : colour(field.writer % 2 * 2);
    for (int byte = field.offset, size = 0; byte < field.offset + field.size; byte += size) {
      size = std::min(field.offset + field.size - byte, kAcross - byte % kAcross);
      const int row = byte / kAcross;
      const double x = kLeft + byte % kAcross * kByte;
      canvas.box(x, top + row * kByte, size * kByte - 1, kByte - 1, fill, lines.back());
      canvas.text(x + size * kByte / 2, top + row * kByte + 14,
                  field.writer > 0    ? std::to_string(field.writer)
                  : field.writer == 0 ? "r"
                                      : "w",
                  "middle", R"( fill="#fff" pointer-events="none")");
    }
  }
  if (lines.size() > kMostListed)
    *lines.erase(lines.begin() + kMostListed - 2, lines.end() - 2) = "and so on, to";
  lines.emplace_back(
      "A number is the one backend that writes those bytes. Several write those with a w, and "
      "those with an r are only read.");
  double y = top + 4 * kByte;
  for (const std::string& line : lines) {
    for (const std::string& part : wrap(printable(line), (kChartWidth - 8) / (kLetter - 0.6)))
      canvas.text(4, y += kLine - 2, part);
  }
  return canvas.finish(y + 8, map.title);
}

std::string to_svg(const FlameGraph& graph) {
  constexpr std::size_t kOutermost = 6;
  constexpr std::size_t kInnermost = 24;
  Frame root;
  for (const auto& [stack, samples] : graph.stacks) {
    Frame* frame = &root;
    root.samples += samples;
    Strings names = split(stack, ';');
    // So that it fits a screen: a run of one name is one frame, as [unknown] often makes, and a
    // deep stack loses its middle.
    names.erase(std::unique(names.begin(), names.end()), names.end());
    if (names.size() > kOutermost + kInnermost + 1) {
      names.erase(names.begin() + kOutermost + 1, names.end() - kInnermost);
      names[kOutermost] = "...";
    }
    for (const std::string& name : names) (frame = &frame->callees[name])->samples += samples;
  }
  Canvas canvas;
  const double height = draw_callees(root, 0, 0, root.samples, canvas);
  return canvas.finish(height, "flame graph", kFlameWidth);
}

}  // namespace rig
