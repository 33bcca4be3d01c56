#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <codims/type.hpp>
#include <cstdint>

namespace codims::tracing {

inline constexpr int depth_bits = 20;
inline constexpr int tile_side = 4;  // in samples
inline constexpr int tile_samples = tile_side * tile_side;

// For a depth from 0 at the front to 1.
inline std::int32_t depth_level(double depth) {
  return static_cast<std::int32_t>(std::clamp(depth, 0.0, 1.0) * ((1 << depth_bits) - 2) + 0.25);
}

// The samples that a line with round ends covers, a square tile at a time.
class LineCover {
 public:
  static constexpr std::int32_t uncovered = INT32_MAX;

  // x and y are in samples, and z is the depth.
  LineCover(Vec3 from, Vec3 to, double radius)
      : x_(from.x), y_(from.y), dx_(to.x - from.x), dy_(to.y - from.y), radius_(radius) {
    is_drawn_ = std::isfinite(x_ + y_ + from.z + to.z) && dx_ * dx_ + dy_ * dy_ < 1e30;
    if (!is_drawn_) return;
    first_level_ = depth_level(from.z);
    last_level_ = depth_level(to.z);
  }

  std::int32_t nearest_level() const { return std::min(first_level_, last_level_); }

  // Visits the column and row of each tile that it may touch, among so many.
  template <class Visit>
  void for_each_tile(int columns, int rows, const Visit& visit) const {
    if (!is_drawn_) return;
    const auto [top, bottom] = tiles_between(y_, 0, dy_, rows);
    auto span = tiles_between(x_, 0, dx_, columns);
    for (int row = top; row < bottom; ++row) {
      if (std::abs(dy_) > 4 * tile_side) {
        const double y = row * tile_side - y_;
        span = tiles_between(x_, dx_ * std::clamp((y - radius_) / dy_, 0.0, 1.0),
                             dx_ * std::clamp((y + tile_side + radius_) / dy_, 0.0, 1.0), columns);
      }
      for (int column = span.first; column < span.second; ++column) visit(column, row);
    }
  }

  // The line's level of depth at each sample, row by row. As one loop, it would not vectorize.
  std::array<std::int32_t, tile_samples> levels(int column, int row) const {
    const auto left = static_cast<float>(column * tile_side + 0.5 - x_);
    const auto top = static_cast<float>(row * tile_side + 0.5 - y_);
    const auto dx = static_cast<float>(dx_);
    const auto dy = static_cast<float>(dy_);
    const float inverse_square = 1 / std::max(dx * dx + dy * dy, 1e-12F);
    const auto reach = static_cast<float>(radius_ * radius_);
    const auto rise = static_cast<float>(last_level_ - first_level_);
    std::array<float, tile_samples> x{};
    std::array<float, tile_samples> y{};
    std::array<float, tile_samples> along{};
    for (int i = 0; i < tile_samples; ++i) {
      const int down = i / tile_side;
      x[i] = left + static_cast<float>(i % tile_side);
      y[i] = top + static_cast<float>(down);
      along[i] = std::max((x[i] * dx + y[i] * dy) * inverse_square, 0.0F);
    }
    for (float& share : along) share = std::min(share, 1.0F);
    std::array<std::int32_t, tile_samples> found{};
    for (int i = 0; i < tile_samples; ++i) {
      const float off_x = x[i] - along[i] * dx;
      const float off_y = y[i] - along[i] * dy;
      const std::int32_t level = first_level_ + static_cast<std::int32_t>(along[i] * rise);
      found[i] = level | (off_x * off_x + off_y * off_y > reach ? uncovered : 0);
    }
    return found;
  }

 private:
  // Along one axis, for the part of the line between two offsets from its start.
  std::pair<int, int> tiles_between(double start, double a, double b, int count) const {
    const double low = (start + std::min(a, b) - radius_ + 0.5) / tile_side;
    const double high = (start + std::max(a, b) + radius_ - 0.5) / tile_side + 1;
    return {static_cast<int>(std::clamp<double>(low, 0, count)),
            static_cast<int>(std::clamp<double>(high, 0, count))};
  }

  double x_;
  double y_;
  double dx_;
  double dy_;
  double radius_;
  bool is_drawn_;
  std::int32_t first_level_ = 0;
  std::int32_t last_level_ = 0;
};

}  // namespace codims::tracing
