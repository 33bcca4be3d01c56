#include "apps/tracing/picture/plot.hpp"

#include <tbb/parallel_for.h>

#include <atomic>

#include "apps/tracing/seeds/scramble.hpp"

namespace codims::tracing {
namespace {

constexpr int depth_bits = 20;
constexpr int grey_bits = 8;
constexpr int precedence_bits = 32 - depth_bits;
constexpr std::uint32_t outline_grey = 90;

// Walls stand back by this much of the depth, so that what lies in a wall is seen.
constexpr double wall_setback = 0.004;
constexpr double visibility_behind_walls = 0.22;

std::uint32_t depth_level(double depth) {
  return static_cast<std::uint32_t>(std::clamp(depth, 0.0, 1.0) * ((1 << depth_bits) - 2) + 0.25);
}

// The samples whose centres may lie from `low` to `high`.
std::pair<int, int> samples_between(double low, double high, int count) {
  return {static_cast<int>(std::clamp<double>(std::ceil(low - 0.5), 0, count)),
          static_cast<int>(std::clamp<double>(std::floor(high + 0.5), 0, count))};
}

}  // namespace

template <class Put>
void Plot::cover_line(Vec3 from, Vec3 to, double width, const Put& put) const {
  const double x0 = from.x * fineness_;
  const double y0 = from.y * fineness_;
  const double dx = to.x * fineness_ - x0;
  const double dy = to.y * fineness_ - y0;
  const double radius = std::max(width * fineness_ / 2, 0.75);
  const double inverse_square = 1 / std::max(dx * dx + dy * dy, 1e-12);
  if (!std::isfinite(x0 + y0 + dx * dx + dy * dy + from.z + to.z)) return;
  const auto [top, bottom] =
      samples_between(y0 + std::min(dy, 0.0) - radius, y0 + std::max(dy, 0.0) + radius, rows_);
  for (int row = top; row < bottom; ++row) {
    const double y = row + 0.5 - y0;
    const bool level = std::abs(dy) < 1;
    const double enters = level ? 0 : dx * std::clamp((y - radius) / dy, 0.0, 1.0);
    const double leaves = level ? dx : dx * std::clamp((y + radius) / dy, 0.0, 1.0);
    const auto [left, right] = samples_between(x0 + std::min(enters, leaves) - radius,
                                               x0 + std::max(enters, leaves) + radius, columns_);
    for (int column = left; column < right; ++column) {
      const double x = column + 0.5 - x0;
      const double along = std::clamp((x * dx + y * dy) * inverse_square, 0.0, 1.0);
      const double off_x = x - along * dx;
      const double off_y = y - along * dy;
      if (off_x * off_x + off_y * off_y > radius * radius) continue;
      put(static_cast<std::size_t>(row) * columns_ + column,
          depth_level(from.z + along * (to.z - from.z)));
    }
  }
}

Plot::Plot(const PictureLayout& layout, const Hull& hull)
    : layout_(layout),
      fineness_(std::max(layout.width, layout.height) > 2000 ? 2 : 3),
      columns_(layout.plot_width * fineness_),
      rows_(layout.plot_height * fineness_),
      scenery_(static_cast<std::size_t>(columns_) * rows_),
      paths_(scenery_.size()) {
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
    cover_line(layout.project(line[0]), layout.project(line[1]), layout.em / 18,
               [&](std::size_t index, std::uint32_t level) {
                 scenery_[index] = std::min(scenery_[index], level << grey_bits | outline_grey);
               });
  }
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
  const auto [top, bottom] = samples_between(box.low.y, box.high.y, rows_);
  const auto [left, right] = samples_between(box.low.x, box.high.x, columns_);
  for (int row = top; row < bottom; ++row) {
    for (int column = left; column < right; ++column) {
      const double x = column + 0.5 - corners[0].x;
      const double y = row + 0.5 - corners[0].y;
      const double u = (x * b.y - y * b.x) / area;
      const double v = (a.x * y - a.y * x) / area;
      if (std::min({u, v, 1 - u - v}) < -1e-9) continue;
      std::uint32_t& kept = scenery_[static_cast<std::size_t>(row) * columns_ + column];
      kept = std::min(kept, depth_level(corners[0].z + u * a.z + v * b.z) << grey_bits | grey);
    }
  }
}

void Plot::stroke(Vec3 from, Vec3 to, double width, std::int64_t id, std::uint32_t mark) {
  const std::uint64_t precedence = scrambled(id) >> (64 - precedence_bits);
  cover_line(from, to, width, [&](std::size_t index, std::uint64_t level) {
    const std::uint64_t key = (level << precedence_bits | precedence) << 32 | mark;
    const std::atomic_ref<std::uint64_t> kept(paths_[index]);
    std::uint64_t old = kept.load(std::memory_order_relaxed);
    while (key < old && !kept.compare_exchange_weak(old, key, std::memory_order_relaxed)) {
    }
  });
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
        sum = sum + sample(static_cast<std::size_t>(row) * columns_ + column, colour_of);
      }
      sheet.blend(layout_.plot_left + x, layout_.plot_top + y, 1.0 / samples * sum, 1);
    }
  });
}

}  // namespace codims::tracing
