#pragma once

#include "apps/tracing/field/mesh_domain.hpp"
#include "apps/tracing/field/sides.hpp"

namespace codims::tracing {

struct Tet {
  std::array<std::uint32_t, 4> corners;     // ascending
  std::array<std::uint32_t, 4> neighbours;  // each across the face opposite that corner

  std::array<std::uint64_t, 4> face_marks() const;
};

// A mesh whose only solid cells are tetrahedra.
class TetDomain final : public MeshDomain {
 public:
  TetDomain(const Mesh& mesh, const std::string& path);

  Stencil stencil(CellIndex cell, Vec3 point) const override;
  std::int64_t id_in_file(CellIndex cell) const override { return cell_ids_[cell]; }
  std::vector<std::uint32_t> points_of_face(FaceIndex face) const override;

  const Tet* cells() const { return cells_.data(); }

 private:
  std::span<const std::uint32_t> corners(CellIndex cell) const override {
    return cells_[cell].corners;
  }
  Leg cross_cell(CellIndex cell, const Line& line) const override;
  std::optional<double> depth_in(CellIndex cell, Vec3 point, double distance) const override;
  void add_normals(CellIndex cell, std::size_t point, std::vector<Vec3>& normals) const override;
  void add_open_sides(CellIndex cell, std::vector<OpenSide>& open) const override;

  // Each is opposite a corner, and a point's depth behind it is that corner's weight.
  Sides<4> sides(CellIndex cell) const;

  Buffer<Tet> cells_;
  Buffer<std::uint32_t> cell_ids_;  // in the file
};

}  // namespace codims::tracing
