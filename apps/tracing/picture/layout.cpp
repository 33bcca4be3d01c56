#include "apps/tracing/picture/layout.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>

namespace codims::tracing {
namespace {

constexpr int default_picture_width = 1400;
constexpr int shortest_picture_side = 200;
constexpr int longest_picture_side = 8192;

// Such that x runs to the right in each of the three planes that has it.
Vec3 default_view(const Hull& hull) {
  if (!hull.flat_normal) return unit({0.5, -0.8, 0.45});
  const Vec3 normal = *hull.flat_normal;
  return dot(normal, {1, -1, 1}) < 0 ? -1 * normal : normal;
}

}  // namespace

void check_layout_options(const Options& options) {
  for (const char* name : {"width", "height"}) {
    if (!options.has(name)) continue;
    const std::int64_t side = options[name].integer();
    if (side >= shortest_picture_side && side <= longest_picture_side) continue;
    throw Error(ErrorKind::query, fmt::format("{} must be from {} to {}, but it is {}", name,
                                              shortest_picture_side, longest_picture_side, side));
  }
  if (options.has("view") && !std::isnormal(length(options["view"].vec3()))) {
    throw Error(ErrorKind::query, "view must be a direction, such as vec3(0, 0, 1)");
  }
}

PictureLayout::PictureLayout(const Hull& hull, const Options& options)
    : width(options.has("width") ? static_cast<int>(options["width"].integer())
                                 : default_picture_width),
      view(options.has("view") ? unit(options["view"].vec3()) : default_view(hull)),
      right(unit(cross(std::abs(view.z) > 0.99 ? Vec3{0, 1, 0} : Vec3{0, 0, 1}, view))),
      up(cross(view, right)) {
  const Vec3 middle = between(hull.bounds.low, hull.bounds.high, 0.5);
  Box seen;
  seen.include(Vec3{});
  for (const Hull::Face& face : hull.faces) {
    for (const Vec3 corner : face.corners) {
      seen.include(Vec3{dot(corner - middle, right), dot(corner - middle, up), 0});
    }
  }
  const Vec3 shift = between(seen.low, seen.high, 0.5);
  centre = middle + shift.x * right + shift.y * up;
  const double diagonal = length(hull.bounds.high - hull.bounds.low);
  depth = diagonal > 0 ? 1.1 * diagonal : 1;
  const double across = std::max(seen.high.x - seen.low.x, 1e-3 * depth);
  const double tall = std::max(seen.high.y - seen.low.y, 1e-3 * depth);

  em = width / 60.0;
  if (options.has("height")) em = std::min(em, options["height"].real() / 22);
  plot_left = static_cast<int>(em);
  plot_top = static_cast<int>((options.has("title") ? 3 : 1) * em);
  plot_width = width - static_cast<int>(10 * em);
  const double margins = plot_top + 4.5 * em;
  height = static_cast<int>(options.has("height") ? options["height"].real()
                                                  : std::clamp(plot_width * tall / across + margins,
                                                               0.38 * width, 0.72 * width));
  plot_height = height - static_cast<int>(margins);
  if (!options.has("width")) {
    const int spare =
        plot_width - static_cast<int>(std::max(plot_height * across / tall + 2 * em, 26 * em));
    plot_width -= std::max(spare, 0);
    width -= std::max(spare, 0);
  }
  scale = std::min((plot_width - em / 2) / across, (plot_height - em / 2) / tall);
}

}  // namespace codims::tracing
