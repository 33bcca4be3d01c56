#include "apps/rendering/appearance.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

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

// The values to show: from a transparent `background` to each of one or two opaque ends.
struct Contrast {
  double background;
  std::vector<double> ends;
};

Contrast contrast_of(const VolumeSummary& summary) {
  // The outermost values are left out, or a few stray voxels would set the scale.
  const double below = summary.background - summary.quantiles[1];
  const double above = summary.quantiles[VolumeSummary::quantile_steps - 1] - summary.background;
  Contrast contrast = {summary.background};
  if (below > 0 && below > 0.3 * above) contrast.ends.push_back(summary.background - below);
  if (above > 0 && above > 0.3 * below) contrast.ends.push_back(summary.background + above);
  if (!contrast.ends.empty()) return contrast;
  // A constant volume shows as a translucent box.
  const double half = summary.background == 0 ? 1 : std::abs(summary.background) / 2;
  return {summary.background - half, {summary.background + half}};
}

Contrast contrast_of(const VisSpec& spec, const Volume& volume) {
  if (spec.scale_min && spec.scale_max) return {*spec.scale_min, {*spec.scale_max}};
  Contrast found = contrast_of(volume.summary());
  if (!spec.scale_min && !spec.scale_max) return found;
  const double min = std::min(found.background, found.ends.front());
  const double max = std::max(found.background, found.ends.back());
  // An end that the user gave may lie beyond all of the data.
  if (spec.scale_min) {
    return {*spec.scale_min, {max > *spec.scale_min ? max : *spec.scale_min + (max - min)}};
  }
  return {min < *spec.scale_max ? min : *spec.scale_max - (max - min), {*spec.scale_max}};
}

std::vector<ColorStop> colors_for(const Contrast& contrast) {
  std::vector<ColorStop> colors;
  for (const double end : contrast.ends) {
    std::span<const ColorStop> map = one_sided;
    if (contrast.ends.size() == 2) map = end > contrast.background ? warm : cool;
    for (const ColorStop& stop : map) {
      colors.push_back({std::lerp(contrast.background, end, stop.value), stop.rgb});
    }
    if (end < contrast.background) std::reverse(colors.begin(), colors.end());
  }
  return colors;
}

// Weak values make a veil through which strong ones show as solid. `width` is that of the volume
// in voxels, so that the picture does not depend on the resolution.
std::vector<OpacityInterval> intervals_for(const Contrast& contrast, double width) {
  struct Knot {
    double strength;
    double optical_depth;  // across the whole volume
  };
  constexpr std::array<Knot, 6> knots = {
      {{0.08, 0}, {0.2, 1.5}, {0.42, 2}, {0.55, 14}, {0.75, 90}, {1, 220}}};
  std::vector<OpacityInterval> intervals;
  for (const double end : contrast.ends) {
    const auto value = [&](Knot knot) {
      return std::lerp(contrast.background, end, knot.strength);
    };
    const auto opacity = [&](Knot knot) { return -std::expm1(-knot.optical_depth / width); };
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
  return intervals;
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
ValueRange stated_scale(const VisSpec& spec) {
  ValueRange scale = {spec.colors.front().value, spec.colors.back().value};
  for (const OpacityInterval& interval : spec.intervals) {
    for (const double end : {interval.from, interval.to}) {
      if (std::isfinite(end)) scale = {std::min(scale.min, end), std::max(scale.max, end)};
    }
  }
  scale = {spec.scale_min.value_or(scale.min), spec.scale_max.value_or(scale.max)};
  if (scale.min >= scale.max) scale.max = scale.min + (scale.min == 0 ? 1 : std::abs(scale.min));
  return scale;
}

}  // namespace

Appearance appearance_of(const VisSpec& spec, const Block& block) {
  const double width = width_in_voxels(block.grid());
  // A coarse volume needs more samples in each voxel, or they show as rings.
  Appearance appearance = {
      .step = spec.step.value_or(std::max(width / 4000, std::clamp(width / 300, 0.1, 0.5))),
      .colors = spec.colors,
      .intervals = spec.intervals};
  if (!spec.colors.empty() && !spec.intervals.empty()) {
    appearance.scale = stated_scale(spec);
    return appearance;
  }
  const Contrast contrast = contrast_of(spec, *block.volume());
  appearance.scale = {std::min(contrast.background, contrast.ends.front()),
                      std::max(contrast.background, contrast.ends.back())};
  if (spec.colors.empty()) appearance.colors = colors_for(contrast);
  if (spec.intervals.empty()) appearance.intervals = intervals_for(contrast, width);
  return appearance;
}

}  // namespace codims
