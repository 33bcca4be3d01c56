#include "apps/rendering/path_picture.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "apps/rendering/color_maps.hpp"

namespace codims {
namespace {

// A straight piece of a tube with round ends, in the camera's space.
struct Capsule {
  std::array<Vec3, 2> ends;
  std::array<double, 2> values;
  double radius;
  PixelBox box;
};

// Holds the pixels in which a capsule may show.
PixelBox pixels_under(const FrameView& view, std::array<Vec3, 2> ends, double radius) {
  if (ends[0].z > ends[1].z) std::swap(ends[0], ends[1]);
  if (ends[1].z < -radius) return {};
  if (ends[0].z < -radius) {
    ends[0] = ends[0] + (-radius - ends[0].z) / (ends[1].z - ends[0].z) * (ends[1] - ends[0]);
  }
  std::array<double, 2> low = {HUGE_VAL, HUGE_VAL};
  std::array<double, 2> high = {-HUGE_VAL, -HUGE_VAL};
  for (const Vec3 end : ends) {
    for (const double depth : {end.z - radius, end.z + radius}) {
      const double pixel = view.pixel * (view.orthographic ? 1 : std::max(depth, 1e-9));
      for (std::size_t axis = 0; axis < 2; ++axis) {
        low[axis] = std::min(low[axis], (end[axis] - radius) / pixel);
        high[axis] = std::max(high[axis], (end[axis] + radius) / pixel);
      }
    }
  }
  const auto centres_before = [](double place, std::size_t count) {
    const auto size = static_cast<double>(count);
    return static_cast<std::size_t>(std::clamp(std::floor(place + size / 2 + 0.5), 0.0, size));
  };
  return {centres_before(low[0], view.width), centres_before(-high[1], view.height),
          centres_before(high[0], view.width), centres_before(-low[1], view.height)};
}

std::vector<Capsule> capsules_of(const PathSet& paths, const FrameView& view, double radius) {
  std::vector<Capsule> capsules;
  const std::vector<PathSet::Point>& points = paths.points;
  for (std::size_t from = 0, to = 0; to < points.size(); ++to) {
    if (points[to].path != points[from].path) from = to;
    const bool is_last = to + 1 == points.size() || points[to + 1].path != points[to].path;
    const Vec3 offset = 1 / view.step_length * (points[to].place - points[from].place);
    // Steps much shorter than the tube is thick would add work but no shape.
    if (!is_last && dot(offset, offset) < radius * radius) continue;
    Capsule capsule = {{view.from_world(points[from].place), view.from_world(points[to].place)},
                       {points[from].value, points[to].value}};
    from = to;
    // A tube thinner than a pixel would break into dots.
    const double distance = view.orthographic ? 1 : std::min(capsule.ends[0].z, capsule.ends[1].z);
    capsule.radius = std::max(radius, 0.6 * view.pixel * distance);
    if (!std::isfinite(dot(capsule.ends[0], capsule.ends[1]))) continue;
    const PixelBox box = capsule.box = pixels_under(view, capsule.ends, capsule.radius);
    if (box.left < box.right && box.top < box.bottom) capsules.push_back(capsule);
  }
  return capsules;
}

struct TubeHit {
  double depth = HUGE_VAL;
  Vec3 normal = {};
  double value = 0;
};

// Keeps the nearer of `hit` and where the ray enters the capsule.
void meet(const Ray& ray, const Capsule& capsule, TubeHit& hit) {
  const auto across = [&](Vec3 v) { return v - dot(v, ray.stride) * ray.stride; };
  const Vec3 start = capsule.ends[0] - ray.origin;
  const Vec3 axis = capsule.ends[1] - capsule.ends[0];
  // The capsule is the balls along its axis. Seen along the ray, they lie on a line.
  const Vec3 seen_start = across(start);
  const Vec3 seen_axis = across(axis);
  const double seen_square = std::max(dot(seen_axis, seen_axis), 1e-24);
  const double closest = -dot(seen_start, seen_axis) / seen_square;
  const auto room_at = [&](double share) {
    const Vec3 off = seen_start + share * seen_axis;
    return capsule.radius * capsule.radius - dot(off, off);
  };
  if (room_at(std::clamp(closest, 0.0, 1.0)) <= 0) return;
  // The ball that the ray enters first lies towards the eye from the one that it passes closest.
  const double towards =
      dot(axis, ray.stride) * std::sqrt(room_at(closest) / (seen_square * dot(axis, axis) + 1e-48));
  const double share = std::clamp(closest - towards, 0.0, 1.0);
  const Vec3 centre = start + share * axis;
  const double depth = dot(centre, ray.stride) - std::sqrt(std::max(room_at(share), 0.0));
  if (depth <= 0 || depth >= hit.depth) return;
  hit = {depth, depth * ray.stride - centre,
         std::lerp(capsule.values[0], capsule.values[1], share)};
}

// Over the values that the paths carry.
std::vector<ColorStop> colors_along(const PathSet& paths, const PathStyle& style) {
  ValueRange range = {HUGE_VAL, -HUGE_VAL};
  for (const PathSet::Point& point : paths.points) {
    if (!std::isfinite(point.value)) continue;
    range = {std::min(range.min, point.value), std::max(range.max, point.value)};
  }
  if (range.min > range.max) return {{0, style.rgb}};
  return color_map(style.color_map, range.min, range.max);
}

double usual_radius(const UniformGrid& grid) {
  const auto [low, high] = Geometry{grid}.bounds();
  return std::hypot(high.x - low.x, high.y - low.y, high.z - low.z) / 500;
}

using TileHits = std::array<TubeHit, Tile::pixels>;

void meet_all(const std::vector<const Capsule*>& capsules,
              const std::array<Ray, Tile::pixels>& rays, const Tile& tile, TileHits& hits) {
  const std::size_t left = tile.x_of(0);
  const std::size_t top = tile.y_of(0);
  for (const Capsule* capsule : capsules) {
    const PixelBox& box = capsule->box;
    const double nearest = std::min(capsule->ends[0].z, capsule->ends[1].z) - capsule->radius;
    for (std::size_t y = std::max(box.top, top); y < std::min(box.bottom, top + Tile::side); ++y) {
      for (std::size_t x = std::max(box.left, left); x < std::min(box.right, left + Tile::side);
           ++x) {
        const std::size_t pixel = (y - top) * Tile::side + x - left;
        if (nearest < hits[pixel].depth * rays[pixel].stride.z)
          meet(rays[pixel], *capsule, hits[pixel]);
      }
    }
  }
}

}  // namespace

PathPicture draw_tubes(const PathSet& paths, const PathStyle& style, const FrameView& view,
                       const UniformGrid& grid, const std::function<void()>& check_cancelled) {
  const std::vector<Capsule> capsules =
      capsules_of(paths, view, style.radius.value_or(usual_radius(grid)) / view.step_length);
  const std::size_t columns = Tile::needed_for(view.width);
  std::vector<std::vector<const Capsule*>> in_tile(columns * Tile::needed_for(view.height));
  for (const Capsule& capsule : capsules) {
    const PixelBox& box = capsule.box;
    if ((&capsule - capsules.data()) % 4096 == 0) check_cancelled();
    for (std::size_t row = box.top / Tile::side; row < Tile::needed_for(box.bottom); ++row) {
      for (std::size_t x = box.left / Tile::side; x < Tile::needed_for(box.right); ++x) {
        in_tile[row * columns + x].push_back(&capsule);
      }
    }
  }

  const std::vector<ColorStop> colors = colors_along(paths, style);
  PathPicture picture = {columns, std::vector<std::unique_ptr<Depths>>(in_tile.size())};
  picture.colors.tiles.resize(in_tile.size());
  tbb::parallel_for(std::size_t{0}, in_tile.size(), [&](std::size_t place) {
    if (in_tile[place].empty()) return;
    check_cancelled();
    const auto tile = std::make_shared<Tile>(Tile::clear(place % columns, place / columns));
    std::array<Ray, Tile::pixels> rays;
    for (std::size_t i = 0; i < Tile::pixels; ++i)
      rays[i] = view.sight(tile->x_of(i), tile->y_of(i));
    TileHits hits;
    meet_all(in_tile[place], rays, *tile, hits);
    SurfacePoints points;
    for (std::size_t i = 0; i < Tile::pixels; ++i) {
      const auto& [depth, normal, value] = hits[i];
      if (std::isinf(points.depth[i] = depth)) continue;
      points.set(i, std::isnan(value) ? style.rgb : color_at(colors, value), 1, normal,
                 rays[i].stride);
    }
    shade_points(view, points, *tile);
    picture.depths[place] = std::make_unique<Depths>(points.depth);
    picture.colors.tiles[place] = tile;
  });
  std::erase(picture.colors.tiles, nullptr);
  return picture;
}

}  // namespace codims
