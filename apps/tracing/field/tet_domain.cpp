#include "apps/tracing/field/tet_domain.hpp"

#include "apps/tracing/field/face_joining.hpp"
#include "apps/tracing/field/scramble.hpp"

namespace codims::tracing {

// Without a branch, since any order is as likely.
static void put_in_order(std::uint32_t& a, std::uint32_t& b) {
  const std::uint32_t swap = (a ^ b) & -static_cast<std::uint32_t>(b < a);
  a ^= swap;
  b ^= swap;
}

std::array<std::uint64_t, 4> Tet::face_marks() const {
  const std::array each{scrambled(corners[0]), scrambled(corners[1]), scrambled(corners[2]),
                        scrambled(corners[3])};
  const std::uint64_t all = each[0] + each[1] + each[2] + each[3];
  return {all - each[0], all - each[1], all - each[2], all - each[3]};
}

TetDomain::TetDomain(const Mesh& mesh, const std::string& path)
    : MeshDomain(mesh.points, mesh.points.type, {}, path) {
  const Buffer<std::uint32_t> rank = ranks();
  const std::span<const std::uint8_t> types = mesh.cell_types.values<std::uint8_t>();
  const Buffer<std::uint32_t> lowest(types.size());
  const double scale = 1 / width();
  for_each_index(lowest.size(), 8192, [&](std::size_t cell) {
    lowest[cell] = UINT32_MAX;
    if (kind_of_cell(types[cell]).dimension != 3) return;
    const std::span<const std::uint32_t> ids = list_at(mesh.cell_points, cell);
    const auto edge = [&, origin = position(rank[ids[0]])](int i) {
      return scale * (position(rank[ids[i]]) - origin);
    };
    if (!span_a_volume(edge(1), edge(2), edge(3))) return;
    lowest[cell] = std::min({rank[ids[0]], rank[ids[1]], rank[ids[2]], rank[ids[3]]});
  });

  cell_ids_ = order_cells(lowest.span(), path);
  cells_ = Buffer<Tet>(cell_ids_.size());
  for_each_index(cells_.size(), 65536, [&](std::size_t cell) {
    const std::span<const std::uint32_t> ids = list_at(mesh.cell_points, cell_ids_[cell]);
    auto [a, b, c, d] = std::array{rank[ids[0]], rank[ids[1]], rank[ids[2]], rank[ids[3]]};
    put_in_order(a, b);
    put_in_order(c, d);
    put_in_order(a, c);
    put_in_order(b, d);
    put_in_order(b, c);
    cells_[cell].corners = {a, b, c, d};
  });
  join_faces(cells_.span());
}

Sides<4> TetDomain::sides(CellIndex cell) const {
  const auto [o, a, b, c] = cells_[cell].corners;
  const Vec3 origin = position(o);
  const auto [to_a, to_b, to_c] =
      gradients_of(position(a) - origin, position(b) - origin, position(c) - origin);
  return {origin, {1, 0, 0, 0}, {-1 * (to_a + to_b + to_c), to_a, to_b, to_c}};
}

Leg TetDomain::cross_cell(CellIndex cell, const Line& line) const {
  const Sides<4> planes = sides(cell);
  const auto exit = planes.exit(line, cells_[cell].neighbours);
  if (!exit) return {Leg::arrived, cell};
  return planes.leg_through(cell, *exit, cells_[cell].neighbours, ~(1U << exit->side));
}

std::optional<double> TetDomain::depth_in(CellIndex cell, Vec3 point, double distance) const {
  return sides(cell).least_depth(point, distance);
}

Stencil TetDomain::stencil(CellIndex cell, Vec3 point) const {
  const Sides<4> planes = sides(cell);
  Stencil stencil{4};
  double total = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    stencil.points[i] = cells_[cell].corners[i];
    total += stencil.weights[i] = std::max(planes.depth(i, point), 0.0);
  }
  for (std::size_t i = 0; i < 4; ++i) stencil.weights[i] /= total;
  return stencil;
}

void TetDomain::add_normals(CellIndex cell, std::size_t point, std::vector<Vec3>& normals) const {
  const Tet& tet = cells_[cell];
  for (std::size_t side = 0; side < 4; ++side) {
    if (tet.neighbours[side] == no_neighbour && tet.corners[side] != point) {
      normals.push_back(sides(cell).normal(side));
    }
  }
}

void TetDomain::add_open_sides(CellIndex cell, std::vector<OpenSide>& open) const {
  const Tet& tet = cells_[cell];
  for (std::size_t side = 0; side < 4; ++side) {
    if (tet.neighbours[side] != no_neighbour) continue;
    const auto corner = [&](std::size_t k) { return position(tet.corners[(side + k) % 4]); };
    const Vec3 centre = between(between(corner(1), corner(2), 0.5), corner(3), 1.0 / 3);
    const Sides<4> planes = sides(cell);
    open.push_back(
        {face_of(cell, side), centre, planes.normal(side), planes.height(side), ~(1U << side)});
  }
}

std::vector<std::uint32_t> TetDomain::points_of_face(FaceIndex face) const {
  std::vector<std::uint32_t> ids;
  for (std::size_t i = 0; i < 4; ++i) {
    if (i != side_of(face)) ids.push_back(point_in_file(cells_[cell_with(face)].corners[i]));
  }
  return ids;
}

}  // namespace codims::tracing
