#pragma once

#include "apps/tracing/field/domain.hpp"
#include "apps/tracing/field/rectilinear.hpp"

namespace codims::tracing {

// A uniform or rectilinear grid. A cell has the number of its lowest corner. Along an axis with
// only one point, the flow is the same everywhere.
class GridDomain final : public Domain {
 public:
  // In a rectilinear grid, these are of a uniform one with the same bounds.
  struct Axis {
    Vec3 step;            // from one point to the next
    Vec3 gradient;        // of the index along this axis; zero if the axis is flat
    std::int64_t cells;   // 1 if the axis is flat
    std::int64_t stride;  // between the numbers of neighbouring points; 0 if the axis is flat
  };
  using Indices = std::array<std::int64_t, 3>;

  GridDomain(const Geometry& geometry, const std::string& path);
  GridDomain(GridPlanes planes, ScalarType stored, const std::string& path);

  CellIndex find(Vec3 point) const override;
  CellIndex find_strictly(Vec3 point) const override;
  Leg walk(CellIndex cell, Vec3 from, Vec3 to) const override;
  Stencil stencil(CellIndex cell, Vec3 point) const override;
  std::vector<Vec3> normals_around(std::size_t /*point*/) const override { return {}; }
  std::vector<OuterFace> outer_faces() const override;
  double tolerance() const override { return tolerance_; }
  double width() const override { return width_; }
  std::vector<std::uint32_t> points_of_face(FaceIndex face) const override;
  std::int64_t id_in_file(CellIndex cell) const override;
  Array arrange(const Array& vectors) const override { return vectors.as(ScalarType::float32); }

  Vec3 origin() const { return origin_; }
  const std::array<Axis, 3>& axes() const { return axes_; }
  double index_of(Vec3 point, std::size_t axis) const { return index_of(point, axes_[axis]); }
  CellIndex nearest_cell(Vec3 point) const;

  bool is_uniform() const { return planes_[0].empty(); }
  const GridPlanes& planes() const { return planes_; }

  // How far a point is along each axis of a cell, from 0 to 1.
  std::array<double, 3> fractions(CellIndex cell, Vec3 point) const;

 private:
  struct Depth {
    double share;   // of the height; negative outside
    double height;  // of the cells on that side of the grid
  };

  Indices indices_of(CellIndex cell) const;

  // Sides 0 to 2 are where an axis begins, and sides 3 to 5 where it ends.
  Depth depth_behind(std::size_t side, Vec3 point) const;

  // The number of cells before a point along an axis, with the share of the one that it is in.
  double cells_before(Vec3 point, std::size_t axis) const;
  Vec3 position(const Indices& point) const;

  double index_of(Vec3 point, const Axis& axis) const {
    return dot(axis.gradient, point - origin_);
  }
  CellIndex find_within(Vec3 point, double slack, double distance) const;

  GridPlanes planes_;  // empty if the grid is uniform
  Vec3 origin_;
  std::array<Axis, 3> axes_;
  double tolerance_;
  double width_;
};

}  // namespace codims::tracing
