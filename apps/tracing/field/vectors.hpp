#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <codims/array.hpp>
#include <codims/type.hpp>
#include <limits>

namespace codims::tracing {

inline double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline double length(Vec3 a) { return std::sqrt(dot(a, a)); }
inline Vec3 unit(Vec3 a) { return (1 / length(a)) * a; }
inline Vec3 between(Vec3 a, Vec3 b, double fraction) { return a + fraction * (b - a); }

inline Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

inline bool is_finite(Vec3 a) {
  return std::isfinite(a.x) && std::isfinite(a.y) && std::isfinite(a.z);
}

inline double largest_component(Vec3 a) {
  return std::max({std::abs(a.x), std::abs(a.y), std::abs(a.z)});
}

// Of the coordinates along three edges, of either winding.
inline std::array<Vec3, 3> gradients_of(Vec3 a, Vec3 b, Vec3 c) {
  const double scale = 1 / dot(a, cross(b, c));
  return {scale * cross(b, c), scale * cross(c, a), scale * cross(a, b)};
}

// More of one than rounding would give.
inline bool span_a_volume(Vec3 a, Vec3 b, Vec3 c) {
  const double volume = dot(a, cross(b, c));
  return volume * volume > 1e-26 * dot(a, a) * dot(b, b) * dot(c, c);
}

// For an array of three float64 components.
inline std::span<const Vec3> vectors_in(const Array& array) {
  return {reinterpret_cast<const Vec3*>(array.values<double>().data()), array.tuples};
}
inline Array array_of_vectors(const Buffer<Vec3>& vectors) {
  return {ScalarType::float64, 3, vectors.size(), vectors.owner()};
}

// Empty until it includes a point.
struct Box {
  static constexpr double far = std::numeric_limits<double>::infinity();

  Vec3 low{far, far, far};
  Vec3 high{-far, -far, -far};

  void include(const Box& b) {
    low = {std::min(low.x, b.low.x), std::min(low.y, b.low.y), std::min(low.z, b.low.z)};
    high = {std::max(high.x, b.high.x), std::max(high.y, b.high.y), std::max(high.z, b.high.z)};
  }
  void include(Vec3 point) { include(Box{point, point}); }

  bool holds(Vec3 p, double margin) const {
    // One branch where six would be hard to predict.
    int inside = 0;
#pragma GCC unroll 3
    for (std::size_t a = 0; a < 3; ++a) {
      inside +=
          static_cast<int>(p[a] >= low[a] - margin) + static_cast<int>(p[a] <= high[a] + margin);
    }
    return inside == 6;
  }

  // The size of the coordinates, which sets how finely they are rounded.
  double magnitude() const { return std::max(largest_component(low), largest_component(high)); }
};

}  // namespace codims::tracing
