#pragma once

#include <mutex>
#include <optional>

#include "apps/tracing/field/box_tree.hpp"
#include "apps/tracing/field/domain.hpp"
#include "apps/tracing/field/spatial_order.hpp"
#include "apps/tracing/field/tet_faces.hpp"

namespace codims::tracing {

// A mesh of tetrahedra, with points and cells renumbered in spatial order. Cells without volume
// are left out: the gap that they leave has no width, and particles cross it like any seam.
class TetDomain final : public Domain {
 public:
  // Padded for one aligned SIMD load.
  struct Point {
    Vec3 at;
    double zero;
  };
  using Weights = std::array<double, 4>;

  TetDomain(const Geometry& geometry, const std::string& path);

  CellIndex find(Vec3 point) const override;
  CellIndex find_strictly(Vec3 point) const override;
  Leg walk(CellIndex cell, Vec3 from, Vec3 to) const override;
  Stencil stencil(CellIndex cell, Vec3 point) const override;
  std::vector<Vec3> normals_around(std::size_t point) const override;
  double tolerance() const override { return tolerance_; }
  std::int64_t id_in_file(CellIndex cell) const override { return cell_ids_[cell]; }
  Array arrange(const Array& vectors) const override;

  const Tet* cells() const { return cells_.data(); }
  const Point* points() const { return points_.data(); }
  double width() const { return largest_component(bounds_.high - bounds_.low); }

 private:
  class Frame;

  void order_points(const Geometry& geometry, const std::string& path);
  void order_cells(const Mesh& mesh);
  Frame frame(CellIndex cell) const;
  const BoxTree& tree() const;
  CellIndex search(Vec3 point, double distance) const;

  Box bounds_;
  SpaceCurve curve_{Box{}};
  double tolerance_ = 0;
  Buffer<Point> points_;
  Buffer<std::uint64_t> point_keys_;
  Buffer<std::uint32_t> point_ids_;  // in the file
  Buffer<Tet> cells_;
  Buffer<std::uint32_t> cell_ids_;     // in the file
  Buffer<std::uint32_t> first_cells_;  // for each point, of the cells whose lowest corner it is

  // Built on first use, since most searches end with a short walk.
  mutable std::once_flag tree_built_;
  mutable std::optional<BoxTree> tree_;
};

}  // namespace codims::tracing
