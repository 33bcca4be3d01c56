#pragma once

#include <bit>
#include <codims/column.hpp>

#include "apps/tracing/field/groups.hpp"

namespace codims::tracing {

// Finds the rows that have exactly a given point, and a given time if it has times. It borrows
// both.
class PointIndex {
 public:
  explicit PointIndex(std::span<const Vec3> points, std::span<const double> times = {})
      : points_(points),
        times_(times),
        shift_(std::countl_zero(points.size() | 1)),
        buckets_(points.size(), std::size_t{1} << (64 - shift_),
                 [this](std::size_t row) { return bucket(points_[row], time_of(row)); }) {}

  // Visits the rows in ascending order. Without times, `time` must be 0.
  template <class Visit>
  void find(Vec3 point, double time, const Visit& visit) const {
    for (const Row row : buckets_[bucket(point, time)]) {
      if (points_[row] == point && time_of(row) == time) visit(row);
    }
  }

 private:
  double time_of(std::size_t row) const { return times_.empty() ? 0 : times_[row]; }

  std::size_t bucket(Vec3 point, double time) const {
    std::uint64_t hash = 0;
    for (const double value : {point.x, point.y, point.z, time}) {
      // Adding zero turns -0 into 0, which it equals.
      hash = (std::rotl(hash, 29) ^ std::rotl(std::bit_cast<std::uint64_t>(value + 0.0), 32)) *
             0x9e3779b97f4a7c15;
    }
    return hash >> shift_;
  }

  std::span<const Vec3> points_;
  std::span<const double> times_;
  int shift_;
  Groups buckets_;
};

}  // namespace codims::tracing
