#include "apps/tracing/picture/plot.hpp"

#include <tbb/parallel_for.h>

#include <atomic>

#include "apps/tracing/field/scramble.hpp"

namespace codims::tracing {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

constexpr int grey_bits = 8;
constexpr int precedence_bits = 32 - depth_bits;
constexpr std::uint32_t outline_grey = 90;

// Walls stand back by this much of the depth, so that what lies in a wall is seen.
constexpr double wall_setback = 0.004;
constexpr double visibility_behind_walls = 0.22;

// The samples whose centres may lie from `low` to `high`.
std::pair<int, int> samples_between(double low, double high, int count) {
  return {static_cast<int>(std::clamp<double>(std::ceil(low - 0.5), 0, count)),
          static_cast<int>(std::clamp<double>(std::floor(high + 0.5), 0, count))};
}

}  // namespace

Plot::Plot(const PictureLayout& layout, const Hull& hull)
    : layout_(layout),
      fineness_(std::max(layout.width, layout.height) > 2000 ? 2 : 3),
      tile_columns_((layout.plot_width * fineness_ + tile_side - 1) / tile_side),
      tile_rows_((layout.plot_height * fineness_ + tile_side - 1) / tile_side),
      scenery_(tile_at(0, tile_rows_) * tile_samples),
      paths_(scenery_.size()),
      farthest_(tile_at(0, tile_rows_)) {
  std::fill(farthest_.begin(), farthest_.end(), UINT32_MAX);
  std::fill(scenery_.begin(), scenery_.end(), UINT32_MAX);
  std::fill(paths_.begin(), paths_.end(), UINT64_MAX);
  // Only the walls that the viewer sees from within are solid, as in a cutaway.
  const Vec3 light = unit(layout.view + 0.7 * layout.up - 0.35 * layout.right);
  for (const Hull::Face& face : hull.faces) {
    if (hull.has_depth && dot(face.normal, layout.view) >= 0) continue;
    const auto grey = static_cast<std::uint32_t>(212 + 40 * std::abs(dot(face.normal, light)));
    for (std::size_t i = 2; i < face.corners.size(); ++i) {
      fill_wall({layout.project(face.corners[0]), layout.project(face.corners[i - 1]),
                 layout.project(face.corners[i])},
                grey);
    }
  }
  for (const std::array<Vec3, 2>& line : outline_of(hull, layout.view)) {
    draw_outline(cover_of(layout.project(line[0]), layout.project(line[1]), layout.em / 18));
  }
}

std::size_t Plot::sample_at(int column, int row) const {
  const int within = row % tile_side * tile_side + column % tile_side;
  return tile_at(column / tile_side, row / tile_side) * tile_samples + within;
}

LineCover Plot::cover_of(Vec3 from, Vec3 to, double width) const {
  return {{from.x * fineness_, from.y * fineness_, from.z},
          {to.x * fineness_, to.y * fineness_, to.z},
          std::max(width * fineness_ / 2, 0.75)};
}

void Plot::draw_outline(const LineCover& line) {
  line.for_each_tile(tile_columns_, tile_rows_, [&](int column, int row) {
    std::uint32_t* kept = &scenery_[tile_at(column, row) * tile_samples];
    for (const std::uint32_t level : line.levels(column, row)) {
      if (level != LineCover::uncovered) *kept = std::min(*kept, level << grey_bits | outline_grey);
      ++kept;
    }
  });
}

void Plot::fill_wall(std::array<Vec3, 3> corners, std::uint32_t grey) {
  Box box;
  for (Vec3& corner : corners) {
    corner = {corner.x * fineness_, corner.y * fineness_, corner.z + wall_setback};
    box.include(corner);
  }
  const Vec3 a = corners[1] - corners[0];
  const Vec3 b = corners[2] - corners[0];
  const double area = a.x * b.y - a.y * b.x;
  if (!std::isnormal(area)) return;
  const auto [top, bottom] = samples_between(box.low.y, box.high.y, tile_rows_ * tile_side);
  const auto [left, right] = samples_between(box.low.x, box.high.x, tile_columns_ * tile_side);
  for (int row = top; row < bottom; ++row) {
    for (int column = left; column < right; ++column) {
      const double x = column + 0.5 - corners[0].x;
      const double y = row + 0.5 - corners[0].y;
      const double u = (x * b.y - y * b.x) / area;
      const double v = (a.x * y - a.y * x) / area;
      if (std::min({u, v, 1 - u - v}) < -1e-9) continue;
      const std::uint32_t level = depth_level(corners[0].z + u * a.z + v * b.z);
      std::uint32_t& kept = scenery_[sample_at(column, row)];
      kept = std::min(kept, level << grey_bits | grey);
    }
  }
}

void Plot::stroke(Vec3 from, Vec3 to, double width, std::int64_t id, std::uint32_t mark) {
  const LineCover line = cover_of(from, to, width);
  const std::uint64_t precedence = scrambled(id) >> (64 - precedence_bits);
  const std::uint64_t nearest =
      static_cast<std::uint64_t>(line.nearest_level()) << precedence_bits | precedence;
  const auto for_each_open_tile = [&](const auto& visit) {
    line.for_each_tile(tile_columns_, tile_rows_, [&](int column, int row) {
      const std::atomic_ref bound(farthest_[tile_at(column, row)]);
      if (nearest <= bound.load(relaxed)) visit(column, row);
    });
  };
  bool may_show = false;
  for_each_open_tile([&](int column, int row) {
    const std::uint64_t* samples = &paths_[tile_at(column, row) * tile_samples];
    __builtin_prefetch(samples);
    __builtin_prefetch(samples + tile_samples / 2);
    may_show = true;
  });
  if (!may_show) return;
  for_each_open_tile(
      [&](int column, int row) { draw_in_tile(line, column, row, precedence << 32 | mark); });
}

// `key` lacks only the depth.
void Plot::draw_in_tile(const LineCover& line, int column, int row, std::uint64_t key) {
  std::uint64_t* sample = &paths_[tile_at(column, row) * tile_samples];
  std::uint64_t farthest = 0;
  for (const std::int32_t level : line.levels(column, row)) {
    const std::uint64_t ours = level == LineCover::uncovered
                                   ? UINT64_MAX
                                   : static_cast<std::uint64_t>(level) << (64 - depth_bits) | key;
    const std::atomic_ref kept(*sample++);
    std::uint64_t old = kept.load(relaxed);
    while (ours < old && !kept.compare_exchange_weak(old, ours, relaxed)) {
    }
    farthest = std::max(farthest, std::min(ours, old));
  }
  // Samples only come nearer, so the bound holds whichever thread stores last.
  const std::atomic_ref bound(farthest_[tile_at(column, row)]);
  const auto tighter = static_cast<std::uint32_t>(farthest >> 32);
  if (tighter < bound.load(relaxed)) bound.store(tighter, relaxed);
}

Colour Plot::sample(std::size_t index,
                    const std::function<Colour(std::uint32_t)>& colour_of) const {
  const std::uint32_t scenery = scenery_[index];
  const std::uint32_t grey = scenery % (1 << grey_bits);
  const Colour ground = grey / 255.0 * Colour{1, 1, 1};
  const std::uint64_t path = paths_[index];
  if (path == UINT64_MAX) return ground;
  const Colour colour = colour_of(static_cast<std::uint32_t>(path));
  if (path >> (64 - depth_bits) <= scenery >> grey_bits) return colour;
  return grey == outline_grey ? ground : between(ground, colour, visibility_behind_walls);
}

void Plot::paint(Sheet& sheet, const std::function<Colour(std::uint32_t)>& colour_of) const {
  const int samples = fineness_ * fineness_;
  tbb::parallel_for(0, layout_.plot_height, [&](int y) {
    for (int x = 0; x < layout_.plot_width; ++x) {
      Colour sum{};
      for (int i = 0; i < samples; ++i) {
        const int row = y * fineness_ + i / fineness_;
        const int column = x * fineness_ + i % fineness_;
        sum = sum + sample(sample_at(column, row), colour_of);
      }
      sheet.blend(layout_.plot_left + x, layout_.plot_top + y, 1.0 / samples * sum, 1);
    }
  });
}

}  // namespace codims::tracing
