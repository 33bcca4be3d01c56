#include "apps/rendering/appearance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <codims/text.hpp>
#include <limits>
#include <map>
#include <span>

#include "apps/rendering/color_maps.hpp"
#include "apps/rendering/framing.hpp"
#include "apps/rendering/view.hpp"

namespace codims {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// Colours by distance from the background: on a side that is alone, and on each of two sides.
constexpr std::array<ColorStop, 5> one_sided = {{{0.0, {0.15, 0.35, 0.85}},
                                                 {0.22, {0.35, 0.65, 0.95}},
                                                 {0.42, {0.92, 0.42, 0.30}},
                                                 {0.65, {1.0, 0.76, 0.40}},
                                                 {1.0, {1.0, 0.98, 0.90}}}};
constexpr std::array<ColorStop, 3> warm = {
    {{0.0, {0.95, 0.9, 0.85}}, {0.5, {1.0, 0.65, 0.35}}, {1.0, {0.95, 0.25, 0.15}}}};
constexpr std::array<ColorStop, 3> cool = {
    {{0.0, {0.85, 0.9, 0.95}}, {0.5, {0.45, 0.75, 1.0}}, {1.0, {0.2, 0.35, 0.95}}}};

// To the power of ten at or below `grain`, so that a saved visSpec is fit to read.
double rounded(double value, double grain) {
  const double unit = std::pow(10, std::floor(std::log10(grain)));
  const double near = std::round(value / unit) * unit;
  return std::isfinite(near) && std::abs(value) < 1e12 * unit
             ? parse_real(fmt::format("{:.14g}", near)).value_or(value)
             : value;
}

double value_at_strength(double background, double end, double strength) {
  if (strength == 0 || strength == 1) return strength == 0 ? background : end;
  return rounded(std::lerp(background, end, strength), std::abs(end - background) / 1e4);
}

// The values to show: from a transparent `background` to each of one or two opaque ends.
struct Contrast {
  double background;
  std::vector<double> ends;
  bool veiled = false;  // even the background shows faintly, to give the region a shape

  ValueRange scale() const {
    return {std::min(background, ends.front()), std::max(background, ends.back())};
  }
};

Contrast contrast_of(const VolumeSummary& summary, bool flat) {
  // The outermost values are left out, or a few stray voxels would set the scale.
  const double low = summary.quantiles[1];
  const double high = summary.quantiles[VolumeSummary::quantile_steps - 1];
  Contrast contrast = {summary.background, {}, summary.kind == VolumeSummary::Kind::field};
  if (flat) {
    const bool is_signed = std::min(-low, high) > 0.3 * std::max(-low, high);
    contrast.background = is_signed ? 0 : std::min(low, summary.background);
  }
  const double below = contrast.background - low;
  const double above = std::max(high, summary.background) - contrast.background;
  // Beside an object that is brighter than its background, values near zero only mean nothing.
  const bool is_void = !contrast.veiled && low >= 0 && below > 4 * low && 2 * above > below;
  if (below > 0 && below > 0.3 * above && !is_void) {
    contrast.ends.push_back(contrast.background - below);
  }
  if (above > 0 && above > 0.3 * below) contrast.ends.push_back(contrast.background + above);
  if (!contrast.ends.empty()) return contrast;
  // A constant volume shows as a translucent box.
  const double half = summary.background == 0 ? 1 : std::abs(summary.background) / 2;
  return {summary.background - half, {summary.background + half}};
}

Contrast contrast_of(const VisSettings& spec, const Volume& volume, bool flat) {
  if (spec.scale_min && spec.scale_max) return {*spec.scale_min, {*spec.scale_max}};
  Contrast found = contrast_of(volume.summary(), flat);
  if (!spec.scale_min && !spec.scale_max) return found;
  const auto [min, max] = found.scale();
  // An end that the user gave may lie beyond all of the data.
  if (spec.scale_min) {
    return {*spec.scale_min, {max > *spec.scale_min ? max : *spec.scale_min + (max - min)}};
  }
  return {min < *spec.scale_max ? min : *spec.scale_max - (max - min), {*spec.scale_max}};
}

std::vector<ColorStop> colors_for(const Contrast& contrast, const VisSettings& spec, bool flat) {
  const auto [min, max] = contrast.scale();
  if (!spec.color_map.empty()) {
    return color_map(spec.color_map, spec.reversed ? max : min, spec.reversed ? min : max);
  }
  if (spec.maximum) return color_map("inferno", min, max);
  if (flat && contrast.ends.size() == 1) return color_map("viridis", min, max);
  if (flat) {
    const double reach = std::max(max - contrast.background, contrast.background - min);
    return color_map("coolwarm", contrast.background - reach, contrast.background + reach);
  }
  std::vector<ColorStop> colors;
  for (const double end : contrast.ends) {
    std::span<const ColorStop> map = one_sided;
    if (contrast.ends.size() == 2 || (contrast.veiled && end < contrast.background)) {
      map = end > contrast.background ? warm : cool;
    }
    for (const ColorStop& stop : map) {
      colors.push_back({value_at_strength(contrast.background, end, stop.value), stop.rgb});
    }
    if (end < contrast.background) std::reverse(colors.begin(), colors.end());
  }
  return colors;
}

// `width` is that of the volume in voxels, so that the picture does not depend on the resolution.
double opacity_for(double optical_depth, double width) {
  const double opacity = -std::expm1(-optical_depth / width);
  return rounded(opacity, opacity / 100);
}

// Weak values make a veil through which strong ones show as solid.
std::vector<OpacityInterval> intervals_for(const Contrast& contrast, double width) {
  struct Knot {
    double strength;
    double optical_depth;  // across the whole volume
  };
  using Knots = std::array<Knot, 6>;
  constexpr Knots of_object = {
      {{0.08, 0}, {0.2, 1.9}, {0.42, 2.3}, {0.55, 16}, {0.75, 90}, {1, 220}}};
  constexpr Knots of_field = {{{0, 0.45}, {0.2, 0.9}, {0.42, 2}, {0.6, 7}, {0.8, 30}, {1, 120}}};
  const Knots& knots = contrast.veiled ? of_field : of_object;
  const auto opacity = [&](Knot knot) { return opacity_for(knot.optical_depth, width); };
  std::vector<OpacityInterval> intervals;
  for (const double end : contrast.ends) {
    const auto value = [&](Knot knot) {
      return value_at_strength(contrast.background, end, knot.strength);
    };
    const bool rises = end > contrast.background;
    for (std::size_t i = 1; i < knots.size(); ++i) {
      const Knot from = knots[rises ? i - 1 : i];
      const Knot to = knots[rises ? i : i - 1];
      intervals.push_back({value(from), value(to), opacity(from), opacity(to)});
    }
    const double top = opacity(knots.back());
    const double beyond = std::copysign(infinity, end - contrast.background);
    intervals.push_back({std::min(end, beyond), std::max(end, beyond), top, top});
  }
  if (contrast.veiled && contrast.ends.size() == 1) {
    const double veil = opacity(knots.front());
    intervals.insert(intervals.begin(), {-infinity, infinity, veil, veil});
  }
  std::erase_if(intervals, [](const OpacityInterval& one) { return !(one.from < one.to); });
  return intervals;
}

// Each label has a colour of its own. The larger its region, the more it lets others show through.
void show_labels(const VolumeSummary& summary, double width, bool flat, VisSettings& settings) {
  constexpr int most_listed = 256;
  std::map<double, double> shares;
  const double least = summary.quantiles.front();
  for (int i = 0;
       summary.quantiles.back() - least < most_listed && least + i <= summary.quantiles.back();
       ++i) {
    shares[least + i] = 0;
  }
  for (const double label : summary.quantiles) shares[label] += 1.0 / summary.quantiles.size();
  const auto opacity = [&](double share) {
    return flat ? 1 : opacity_for(std::min(600.0, 8 * std::pow(share, -1.5)), width);
  };
  const auto add_interval = [&](double label, double level) {
    if (label - 0.5 < label + 0.5)
      settings.intervals.push_back({label - 0.5, label + 0.5, level, level});
  };
  settings.intervals = {{-infinity, infinity, opacity(0), opacity(0)}};
  for (const auto& [label, share] : shares) {
    const Vec3 rgb = distinct_color(settings.colors.size() / 2);
    settings.colors.insert(settings.colors.end(), {{label - 0.25, rgb}, {label + 0.25, rgb}});
    if (opacity(share) < opacity(0)) add_interval(label, opacity(share));
  }
  add_interval(summary.background, 0);
  settings.nearest = true;
}

// A scan that was cropped to the inside of its subject is a solid block, whose faces read as
// slices.
ValueRange show_scan(const VolumeSummary& summary, VisSettings& settings) {
  const double low = summary.quantiles[1];
  const double high = std::max(low + 1, summary.quantiles.rbegin()[1]);
  settings.colors = color_map("gray", low, high);
  settings.intervals = {{-infinity, infinity, 1, 1}};
  return {low, high};
}

// The side of a cube about as large as the grid, in its smallest spacing.
double width_in_voxels(const UniformGrid& grid) {
  double volume = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Vec3 along = grid.axes[axis];
    volume *= std::hypot(along.x, along.y, along.z) / smallest_spacing(grid) *
              static_cast<double>(grid.size[axis] - 1);
  }
  return std::cbrt(volume);
}

// Of the values that a visSpec with colours and opacities of its own mentions.
ValueRange stated_scale(const VisSettings& spec) {
  ValueRange scale = {spec.colors.front().value, spec.colors.back().value};
  for (const OpacityInterval& interval : spec.intervals) {
    for (const double end : {interval.from, interval.to}) {
      if (spec.maximum || !std::isfinite(end)) continue;
      scale = {std::min(scale.min, end), std::max(scale.max, end)};
    }
  }
  scale = {spec.scale_min.value_or(scale.min), spec.scale_max.value_or(scale.max)};
  if (scale.min >= scale.max) scale.max = scale.min + (scale.min == 0 ? 1 : std::abs(scale.min));
  return scale;
}

bool leaves_values_open(const VisSettings& spec) {
  return spec.colors.empty() && spec.color_map.empty() && spec.intervals.empty() &&
         !spec.scale_min && !spec.scale_max && !spec.maximum && spec.nearest != false;
}

// Settles the colours and opacities, and returns the scale.
ValueRange complete_values(VisSettings& settings, const Block& block, double width) {
  const Volume& volume = *block.volume();
  const bool is_free = leaves_values_open(settings);
  if (is_free && volume.summary().kind == VolumeSummary::Kind::labels) {
    show_labels(volume.summary(), width, flat_axis(block).has_value(), settings);
  }
  const bool needs_opacities = settings.intervals.empty() && !settings.maximum;
  if (!settings.colors.empty() && !needs_opacities) return stated_scale(settings);
  const bool flat = flat_axis(block).has_value();
  if (is_free && !flat && block.scalar_type() < ScalarType::float32 &&
      volume.summary().kind == VolumeSummary::Kind::field) {
    return show_scan(volume.summary(), settings);
  }
  const Contrast contrast = contrast_of(settings, volume, flat);
  if (settings.colors.empty()) settings.colors = colors_for(contrast, settings, flat);
  if (needs_opacities) {
    settings.intervals = flat ? std::vector<OpacityInterval>{{-infinity, infinity, 1, 1}}
                              : intervals_for(contrast, width);
  }
  return contrast.scale();
}

}  // namespace

VisSettings completed(const VisSettings& spec, const Block& block) {
  VisSettings settings = spec;
  const double width = width_in_voxels(block.grid());
  // A coarse volume needs more samples in each voxel, or they show as rings.
  settings.step =
      spec.step.value_or(std::max(width / 4000, std::clamp(std::round(width / 3) / 100, 0.1, 0.5)));
  Lighting lighting = usual_lighting();
  if (!spec.shows_only_surfaces()) {
    const ValueRange scale = complete_values(settings, block, width);
    settings.scale_min = scale.min;
    settings.scale_max = scale.max;
    const double gentle = (scale.max - scale.min) / width;
    lighting.soft_gradient = settings.nearest == true ? 0.01 : rounded(gentle, gentle / 10);
  }
  // Where all is opaque, there is no shape for light to bring out, only colours to falsify.
  const bool is_solid = settings.intervals.size() == 1 && settings.intervals[0].opacity == 1 &&
                        spec.intervals.empty();
  if (!spec.has_viewing_parameters && !is_solid && !flat_axis(block)) settings.lighting = lighting;
  complete_cameras(settings, block);
  return settings;
}

}  // namespace codims
