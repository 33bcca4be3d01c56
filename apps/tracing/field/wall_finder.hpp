#pragma once

#include <functional>

#include "apps/tracing/field/domain.hpp"

namespace codims::tracing {

// Tells walls from outlets where a file has velocities only at the centres of cells. Those next to
// a wall point through it a little, but that part dies away toward the wall, or is lost in the
// scatter among the cells. At an outlet it does neither.
class WallFinder {
 public:
  using CellsAround = std::function<std::vector<std::uint32_t>(std::size_t cell)>;

  // `cells_around` gives those that share a point with a cell, itself among them.
  WallFinder(std::vector<OuterFace> faces, Buffer<Vec3> cell_centres,
             const CellsAround& cells_around);

  const std::vector<OuterFace>& faces() const { return faces_; }
  bool is_wall(std::size_t face, std::span<const Vec3> velocities) const;

 private:
  std::vector<OuterFace> faces_;
  Buffer<Vec3> centres_;
  std::vector<std::vector<std::uint32_t>> cells_near_;  // for each face
};

}  // namespace codims::tracing
