#include "tests/scheduler/simulation/timeline_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

namespace codims::scheduling {
namespace {

struct SpanStyle {
  std::string_view label;
  std::string_view color;
};

// In the order of Timeline::Kind. The colors stay apart for color-blind readers.
constexpr std::array<SpanStyle, 6> span_styles{{{"accepted", "#56b4e9"},
                                                {"duplicate or retry accepted", "#009e73"},
                                                {"discarded", "#e69f00"},
                                                {"failed", "#cc3311"},
                                                {"copy", "#332288"},
                                                {"down", "#cccccc"}}};

constexpr double picture_width = 1200;
constexpr double right_margin = 30;
constexpr double top_margin = 64;
constexpr double bottom_margin = 44;
constexpr double copy_strip = 3;
constexpr double character_width = 7;

std::string xml_text(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '<' || c == '>' || c == '&') {
      result += fmt::format("&#{};", int{c});
    } else {
      result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return result;
}

std::string svg_text(double x, double y, std::string_view text, std::string_view anchor = "start",
                     double size = 12) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}' font-size='{:.0f}'>{}</text>\n",
                     x, y, anchor, size, xml_text(text));
}

std::string svg_box(double x, double y, double width, double height, std::string_view color,
                    std::string_view tip = {}) {
  return fmt::format(
      "<rect x='{:.2f}' y='{:.2f}' width='{:.2f}' height='{:.2f}' fill='{}'>{}</rect>\n", x, y,
      width, height, color, tip.empty() ? "" : fmt::format("<title>{}</title>", tip));
}

bool is_instance(const Timeline::Span& span) {
  return span.kind != Timeline::Kind::copy && span.kind != Timeline::Kind::down;
}

// A node's spans, each instance in the first lane that is free.
struct Row {
  std::vector<std::pair<Timeline::Span, std::size_t>> spans;
  std::vector<Seconds> lane_ends;

  std::size_t lanes() const { return std::max<std::size_t>(lane_ends.size(), 1); }

  void add(const Timeline::Span& span) {
    std::size_t lane = 0;
    if (is_instance(span)) {
      while (lane < lane_ends.size() && lane_ends[lane] > span.begin) ++lane;
      lane_ends.resize(std::max(lane_ends.size(), lane + 1));
      lane_ends[lane] = span.end;
    }
    spans.emplace_back(span, lane);
  }
};

struct TimeAxis {
  Seconds begin = 0;
  Seconds length = 1;
  double left = 0;

  double x(Seconds time) const {
    return left + (time - begin) / length * (picture_width - left - right_margin);
  }

  std::string draw(double bottom) const {
    Seconds step = std::pow(10, std::floor(std::log10(length)) - 1);
    for (const double factor : {2.0, 2.5, 2.0}) step *= length / step > 12 ? factor : 1;
    std::string svg = svg_text(x(begin + length / 2), bottom + 34, "seconds", "middle");
    for (int i = 0; i * step <= length; ++i) {
      const double tick = x(begin + i * step);
      svg += svg_box(tick, top_margin, 0.5, bottom + 4 - top_margin, "#999999");
      svg += svg_text(tick, bottom + 17, fmt::format("{:g}", i * step), "middle");
    }
    return svg;
  }
};

std::string draw_legend(double x) {
  std::string svg;
  for (const SpanStyle& style : span_styles) {
    svg += svg_box(x, 39, 14, 12, style.color) + svg_text(x + 19, 49, style.label);
    x += 40 + character_width * style.label.size();
  }
  return svg;
}

std::string draw_row(const Row& row, const TimeAxis& axis, double top, double lane_height) {
  const double height = lane_height * row.lanes();
  std::string outages;
  std::string svg;
  for (const auto& [span, lane] : row.spans) {
    const SpanStyle& style = span_styles.at(static_cast<std::size_t>(span.kind));
    const double x = axis.x(span.begin);
    const double full_width = axis.x(span.end) - x;
    // A gap sets neighbours apart.
    const double width = std::max(full_width - 1, 0.7 * full_width);
    const std::string tip =
        fmt::format("task {}: {}, {:.3g} s", span.task, style.label, span.end - span.begin);
    if (is_instance(span)) {
      svg += svg_box(x, top + lane_height * lane, width, lane_height - 1, style.color, tip);
    } else if (span.kind == Timeline::Kind::copy) {
      svg += svg_box(x, top + height - 1, width, copy_strip - 1, style.color, tip);
    } else {
      outages += svg_box(x, top, full_width, height - 1, style.color);
    }
  }
  // An outage dims the instances that it held up.
  return outages.empty() ? svg : fmt::format("{}<g opacity='0.75'>\n{}</g>\n", svg, outages);
}

}  // namespace

std::string to_svg(const Timeline& timeline) {
  std::vector<Timeline::Span> spans = timeline.spans;
  std::stable_sort(spans.begin(), spans.end(),
                   [](const auto& a, const auto& b) { return a.begin < b.begin; });
  std::vector<Row> rows(timeline.nodes.size());
  TimeAxis axis{.begin = spans.empty() ? 0 : spans.front().begin, .length = 1e-6};
  for (const Timeline::Span& span : spans) {
    rows.at(span.node).add(span);
    axis.length = std::max(axis.length, span.end - axis.begin);
  }
  std::size_t lanes = 1;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    lanes += rows[i].lanes();
    axis.left = std::max(axis.left, 20 + character_width * timeline.nodes[i].size());
  }
  axis.left = std::clamp(axis.left, 20.0, picture_width / 3);

  const double lane_height = std::clamp(600.0 / lanes, 7.0, 22.0);
  std::string body;
  double y = top_margin;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double height = lane_height * rows[i].lanes();
    const double font_size = std::min(12.0, height + 2);
    body += svg_text(axis.left - 6, y + height / 2 + font_size / 3, timeline.nodes[i], "end",
                     font_size);
    body += draw_row(rows[i], axis, y, lane_height);
    y += height + copy_strip;
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0:.0f}' height='{1:.0f}' "
      "viewBox='0 0 {0:.0f} {1:.0f}' font-family='sans-serif'>\n{2}{3}{4}{5}{6}</svg>\n",
      picture_width, y + bottom_margin, svg_box(0, 0, picture_width, y + bottom_margin, "white"),
      svg_text(axis.left, 24, timeline.title, "start", 16), draw_legend(axis.left), axis.draw(y),
      body);
}

}  // namespace codims::scheduling
