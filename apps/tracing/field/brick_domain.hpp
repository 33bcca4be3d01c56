#pragma once

#include "apps/tracing/field/brick.hpp"
#include "apps/tracing/field/cell_parts.hpp"
#include "apps/tracing/field/mesh_domain.hpp"

namespace codims::tracing {

class BrickSource;

// A mesh of any cells, solid or flat.
class BrickDomain final : public MeshDomain {
 public:
  BrickDomain(BrickSource source, const std::string& path);

  Stencil stencil(CellIndex cell, Vec3 point) const override;
  std::int64_t id_in_file(CellIndex cell) const override { return cells_[cell].id_in_file; }
  std::vector<std::uint32_t> points_of_face(FaceIndex face) const override;
  Array arrange(const Array& vectors) const override;

  const Brick* cells() const { return cells_.data(); }

  // The direction of t in flat bricks. Zero in a 3-D mesh.
  Vec3 depth_axis() const { return width() * plane().normal; }

  // A point outside the cell gets those of one on its surface.
  Vec3 coordinates(CellIndex cell, Vec3 point) const;

 private:
  std::span<const std::uint32_t> corners(CellIndex cell) const override {
    return cells_[cell].corners;
  }
  Leg cross_cell(CellIndex cell, const Line& line) const override;
  std::optional<double> depth_in(CellIndex cell, Vec3 point, double distance) const override;
  void add_normals(CellIndex cell, std::size_t point, std::vector<Vec3>& normals) const override;
  void add_open_sides(CellIndex cell, std::vector<OpenSide>& open) const override;

  void take_bricks(BrickSource&& given, const std::string& path);
  bool has_volume(const Brick& brick) const;
  BrickMap map_of(const Brick& brick) const;

  Mesh mesh_;
  Centres centres_;
  Buffer<Brick> cells_;
};

}  // namespace codims::tracing
