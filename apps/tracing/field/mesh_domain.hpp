#pragma once

#include <mutex>
#include <optional>

#include "apps/tracing/field/box_tree.hpp"
#include "apps/tracing/field/domain.hpp"
#include "apps/tracing/field/plane.hpp"
#include "apps/tracing/field/spatial_order.hpp"

namespace codims::tracing {

// A mesh with points and cells renumbered in spatial order. Cells without volume are left out: the
// gap that they leave has no width, and particles cross it like any seam.
class MeshDomain : public Domain {
 public:
  // Padded for one aligned SIMD load.
  struct Point {
    Vec3 at;
    double zero;
  };

  CellIndex find(Vec3 point) const final;
  CellIndex find_strictly(Vec3 point) const final;
  Leg walk(CellIndex cell, Vec3 from, Vec3 to) const final;
  std::vector<Vec3> normals_around(std::size_t point) const final;
  std::vector<OuterFace> outer_faces() const final;
  double tolerance() const final { return tolerance_; }
  double width() const final { return largest_component(bounds_.high - bounds_.low); }
  Array arrange(const Array& vectors) const override;

  const Point* points() const { return points_.data(); }

 protected:
  // A side of a cell that has no neighbour.
  struct OpenSide {
    FaceIndex face;
    Vec3 centre;
    Vec3 normal;
    double height;     // of the cell above it
    unsigned corners;  // as in a Leg
  };

  // The file holds the positions as `stored`.
  MeshDomain(const Array& positions, ScalarType stored, const Plane& plane,
             const std::string& path);

  // For each of the positions, its number here.
  Buffer<std::uint32_t> ranks() const;

  // Takes each candidate's lowest corner, or UINT32_MAX to leave it out. Returns the candidate
  // that each cell is.
  Buffer<std::uint32_t> order_cells(std::span<const std::uint32_t> lowest_corners,
                                    const std::string& path);

  Box box_of(CellIndex cell) const;
  Vec3 position(std::size_t point) const { return points_[point].at; }
  std::uint32_t point_in_file(std::size_t point) const { return point_ids_[point]; }
  const Plane& plane() const { return plane_; }

 private:
  virtual std::span<const std::uint32_t> corners(CellIndex cell) const = 0;

  // How far the line gets in this one cell. An unfinished leg names the next, or else this one if
  // the walk is stuck.
  virtual Leg cross_cell(CellIndex cell, const Line& line) const = 0;

  // As Sides::least_depth.
  virtual std::optional<double> depth_in(CellIndex cell, Vec3 point, double distance) const = 0;

  // Those of the cell's boundary faces that have this corner.
  virtual void add_normals(CellIndex cell, std::size_t point, std::vector<Vec3>& normals) const = 0;

  virtual void add_open_sides(CellIndex cell, std::vector<OpenSide>& open) const = 0;

  template <class Real>
  void take_points(std::span<const Real> coordinates, const std::string& path);

  std::size_t cell_count() const { return first_cells_[points_.size()]; }
  const BoxTree& tree() const;

  // A walk that fails gets nowhere, since what it found on the way may be wrong.
  Leg hop_along(CellIndex start, Line line) const;
  Leg leave_by_fold(CellIndex cell, Vec3 from, Vec3 to) const;
  CellIndex search(Vec3 point, double distance) const;

  Plane plane_;
  Box bounds_;
  SpaceCurve curve_{Box{}};
  double tolerance_ = 0;
  Buffer<Point> points_;
  Buffer<std::uint64_t> point_keys_;
  Buffer<std::uint32_t> point_ids_;    // among the positions given
  Buffer<std::uint32_t> first_cells_;  // for each point, of the cells whose lowest corner it is

  // Built on first use, since most searches end with a short walk.
  mutable std::once_flag tree_built_;
  mutable std::optional<BoxTree> tree_;
};

}  // namespace codims::tracing
