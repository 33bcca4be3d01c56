#pragma once

#include "apps/tracing/picture/layout.hpp"
#include "apps/tracing/picture/sheet.hpp"

namespace codims::tracing {

inline constexpr Colour no_value_colour{0.6, 0.6, 0.6};

// Lighter from `low` to `high`, and never so light as to fade into the white.
Colour ramp_colour(double value, double low, double high);

// Those beyond the palette share the colour of no value.
Colour label_colour(std::size_t index);

void draw_ramp_legend(Sheet& sheet, const PictureLayout& layout, std::string_view name, double low,
                      double high);
void draw_label_legend(Sheet& sheet, const PictureLayout& layout, std::string_view name,
                       std::span<const std::string> labels);

// The title, the directions of the axes, and the bounds.
void draw_captions(Sheet& sheet, const PictureLayout& layout, std::string_view title,
                   const Box& bounds);

}  // namespace codims::tracing
