#pragma once

#include <atomic>
#include <codims/dataset.hpp>
#include <vector>

namespace codims::tracing {

// The points of a lattice that may be in a mesh, in small tiles. Proving that a point is in no cell
// is the costliest search, and most of the box around a bent pipe is like that.
class Footprint {
 public:
  using Indices = std::array<std::size_t, 3>;

  // The lattice's axes are at right angles.
  Footprint(const Geometry& geometry, const UniformGrid& lattice);

  bool covers(const Indices& point) const {
    return covered_[tile_number({point[0] / tile, point[1] / tile, point[2] / tile})].load(
        std::memory_order_relaxed);
  }

 private:
  static constexpr std::size_t tile = 2;

  std::size_t tile_number(const Indices& at) const {
    return at[0] + tiles_[0] * (at[1] + tiles_[1] * at[2]);
  }
  void cover(Vec3 low, Vec3 high);

  Indices tiles_{};
  std::vector<std::atomic<bool>> covered_;
};

}  // namespace codims::tracing
