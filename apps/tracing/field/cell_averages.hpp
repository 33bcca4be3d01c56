#pragma once

#include <codims/boundary.hpp>
#include <span>

#include "apps/tracing/field/groups.hpp"
#include "apps/tracing/field/wall_finder.hpp"

namespace codims::tracing {

// Takes values on cells to the points, so that the flow is continuous. As in OpenFOAM, a point gets
// the mean of its cells, weighted by the inverse distance to their centres, or else that of its
// boundary faces if these have values. Points at one position count as one, so seams do not show.
class CellAverages {
 public:
  // The values are velocities if there are `outer_faces`. Walls are then looked for among those
  // that have no values of their own.
  CellAverages(std::shared_ptr<const Geometry> geometry, const std::vector<Patch>& patches,
               std::vector<OuterFace> outer_faces);

  // `on_patches` is empty, or has a vector for each face of a patch, or none. With `walls`, no
  // point's vector crosses a face whose own does not.
  Buffer<Vec3> at_points(std::span<const Vec3> on_cells, std::span<const Buffer<Vec3>> on_patches,
                         bool walls) const;

 private:
  struct Face {
    std::size_t patch;
    std::size_t index;
    Vec3 normal;  // zero for an edge
  };

  // Cells or faces, which give their values to their corners.
  struct Sources {
    Buffer<Vec3> centres;  // of those that have corners
    std::optional<Groups> by_point;

    std::span<const std::uint32_t> at(std::size_t point) const { return (*by_point)[point]; }
  };

  class Walls;

  Sources sources_with(std::size_t count, const std::function<Corners(std::size_t)>& corners) const;
  double weight(Vec3 centre, Vec3 point) const;
  std::vector<std::uint32_t> cells_around(std::size_t cell) const;
  const Vec3* value_on(std::size_t face, std::span<const Buffer<Vec3>> on_patches) const;
  Buffer<bool> find_walls(std::span<const Vec3> on_cells,
                          std::span<const Buffer<Vec3>> on_patches) const;
  std::optional<Vec3> on_boundary(std::size_t point, std::span<const Buffer<Vec3>> on_patches,
                                  Walls* walls) const;
  Vec3 among_cells(std::size_t point, std::span<const Vec3> on_cells) const;

  std::shared_ptr<const Geometry> geometry_;
  double width_;
  Buffer<std::uint32_t> twins_;  // for each point, the one that stands for all at its position
  std::vector<Face> faces_;
  Sources cells_;
  Sources patch_faces_;
  Sources outer_faces_;
  std::optional<WallFinder> wall_finder_;
};

}  // namespace codims::tracing
