#pragma once

#include <codims/dataset.hpp>

namespace codims::tracing {

inline Vec3 mean_point(const Geometry& geometry, std::span<const std::uint32_t> points) {
  Vec3 sum{};
  for (const std::uint32_t point : points) sum = sum + geometry.point(point);
  return 1 / static_cast<double>(points.size()) * sum;
}

}  // namespace codims::tracing
