#pragma once

#include <codims/buffer.hpp>
#include <cstdint>
#include <span>

#include "apps/tracing/field/vectors.hpp"

namespace codims::tracing {

// A Morton curve through a box: points that are near on the curve are near in space.
class SpaceCurve {
 public:
  static constexpr int key_bits = 63;

  explicit SpaceCurve(const Box& box);

  // A point outside the box takes the key of the nearest one inside.
  std::uint64_t key(Vec3 point) const;

 private:
  Vec3 low_;
  double scale_;
};

// The positions of the points, in their order along the curve through their box.
Buffer<std::uint32_t> spatial_order(std::span<const Vec3> points);

}  // namespace codims::tracing
