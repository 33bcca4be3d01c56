#pragma once

#include <codims/buffer.hpp>
#include <cstdint>
#include <mutex>
#include <span>

#include "apps/tracing/field/parallel.hpp"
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

// The positions of keys on a curve, in their order.
Buffer<std::uint32_t> order_of_keys(std::span<const std::uint64_t> keys);

// The positions of the points, in their order along the curve through their box.
Buffer<std::uint32_t> spatial_order(std::span<const Vec3> points);

// `point_at` gives each of `count` points.
template <class PointAt>
Box box_around(std::size_t count, const PointAt& point_at) {
  Box all;
  std::mutex merging;
  for_ranges(count, 32768, [&](std::size_t begin, std::size_t end) {
    Box box;
    for (std::size_t i = begin; i < end; ++i) box.include(point_at(i));
    const std::lock_guard lock(merging);
    all.include(box);
  });
  return all;
}

}  // namespace codims::tracing
