#include "apps/tracing/picture/legend.hpp"

#include <fmt/core.h>

#include "apps/tracing/programs/tally.hpp"

namespace codims::tracing {
namespace {

constexpr Colour ink{0.13, 0.13, 0.15};
constexpr Colour faint_ink{0.4, 0.4, 0.42};

constexpr std::array<Colour, 6> ramp_stops{{{0.05, 0.08, 0.50},
                                            {0.33, 0.10, 0.68},
                                            {0.62, 0.14, 0.60},
                                            {0.84, 0.30, 0.42},
                                            {0.96, 0.52, 0.22},
                                            {0.98, 0.76, 0.10}}};

// The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
constexpr std::array<Colour, 9> label_palette{{{0, 0.45, 0.70},
                                               {0.90, 0.62, 0},
                                               {0, 0.62, 0.45},
                                               {0.84, 0.37, 0},
                                               {0.80, 0.47, 0.65},
                                               {0.34, 0.71, 0.91},
                                               {0, 0, 0},
                                               {0.45, 0.20, 0.60},
                                               {0.55, 0.55, 0.10}}};

struct LegendPlace {
  double left, top, height, room;
};

LegendPlace head_legend(Sheet& sheet, const PictureLayout& layout, std::string_view name) {
  const double em = layout.em;
  const double height = std::min(layout.plot_height - 2.5 * em, 18 * em);
  const LegendPlace place{layout.width - 7.5 * em,
                          layout.plot_top + (layout.plot_height - height) / 2 + em, height, 7 * em};
  sheet.write(name, place.left, place.top - 1.5 * em, em, place.room, ink);
  return place;
}

// 1, 2 or 5 times a power of ten, for three to eight ticks.
double tick_spacing(double span) {
  const double power = std::pow(10, std::floor(std::log10(span / 3)));
  const double leading = span / 3 / power;
  return power * (leading >= 5 ? 5 : leading >= 2 ? 2 : 1);
}

}  // namespace

Colour ramp_colour(double value, double low, double high) {
  if (!std::isfinite(value)) return no_value_colour;
  const double share = high > low ? std::clamp((value - low) / (high - low), 0.0, 1.0) : 0.5;
  const double at = share * (ramp_stops.size() - 1);
  const std::size_t stop = std::min(static_cast<std::size_t>(at), ramp_stops.size() - 2);
  return between(ramp_stops[stop], ramp_stops[stop + 1], at - static_cast<double>(stop));
}

Colour label_colour(std::size_t index) {
  return index < label_palette.size() ? label_palette[index] : no_value_colour;
}

void draw_ramp_legend(Sheet& sheet, const PictureLayout& layout, std::string_view name, double low,
                      double high) {
  if (low > high) return;
  const double em = layout.em;
  const LegendPlace place = head_legend(sheet, layout, name);
  for (int y = 0; y <= place.height; ++y) {
    sheet.fill(place.left, place.top + y, em, 1,
               ramp_colour(std::lerp(high, low, y / place.height), low, high));
  }
  const auto tick = [&](double value, double share, int digits) {
    const double y = place.top + (1 - share) * place.height + 0.5;
    sheet.line(place.left + em, y, place.left + 1.3 * em, y, em / 18, ink);
    sheet.write(fmt::format("{:.{}g}", value + 0.0, digits), place.left + 1.6 * em, y, 0.9 * em,
                place.room - 1.6 * em, ink);
  };
  if (low == high) return tick(low, 0.5, 6);
  const double spacing = tick_spacing(high - low);
  const auto last = static_cast<std::int64_t>(std::floor(high / spacing + 1e-4));
  for (auto i = static_cast<std::int64_t>(std::ceil(low / spacing - 1e-4)); i <= last; ++i) {
    const double value = static_cast<double>(i) * spacing;
    tick(value, (value - low) / (high - low), 7);
  }
}

void draw_label_legend(Sheet& sheet, const PictureLayout& layout, std::string_view name,
                       std::span<const std::string> labels) {
  const double em = layout.em;
  const LegendPlace place = head_legend(sheet, layout, name);
  for (std::size_t i = 0; i < std::min(labels.size(), label_palette.size() + 1); ++i) {
    const double y = place.top + (0.4 + 1.4 * static_cast<double>(i)) * em;
    sheet.fill(place.left, y - 0.4 * em, 0.8 * em, 0.8 * em, label_colour(i));
    sheet.write(i < label_palette.size() ? labels[i] : "others", place.left + 1.2 * em, y, 0.9 * em,
                place.room - 1.2 * em, ink);
  }
}

void draw_captions(Sheet& sheet, const PictureLayout& layout, std::string_view title,
                   const Box& bounds) {
  const double em = layout.em;
  sheet.write(title, 1.25 * em, 1.6 * em, 1.3 * em, layout.width - 2.5 * em, ink);
  const double x = 2.5 * em;
  const double y = layout.height - 1.9 * em;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Vec3 way{layout.right[axis], -layout.up[axis], 0};
    if (length(way) < 0.2) continue;
    const Vec3 tip = 1.5 * em * way;
    const Vec3 label = tip + 0.55 * em * unit(way);
    sheet.line(x, y, x + tip.x, y + tip.y, em / 14, faint_ink);
    sheet.write(std::string(1, "xyz"[axis]), x + label.x - 0.24 * em, y + label.y - 0.1 * em,
                0.8 * em, em, faint_ink);
  }
  sheet.write(bounds_as_text(bounds, 4), 6.5 * em, y, 0.8 * em, layout.width - 7.5 * em, faint_ink);
}

}  // namespace codims::tracing
