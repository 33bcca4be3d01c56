#include "apps/tracing/picture/hull.hpp"

#include <atomic>
#include <bit>
#include <unordered_map>

#include "apps/tracing/field/parallel.hpp"
#include "apps/tracing/field/scramble.hpp"
#include "apps/tracing/field/traced_cells.hpp"
#include "apps/tracing/seeds/mean_point.hpp"

namespace codims::tracing {
namespace {

constexpr double crease_cosine = 0.85;

using Sides = std::vector<std::vector<std::uint32_t>>;

Sides sides_of_prism(std::uint32_t count) {
  Sides sides(2);
  for (std::uint32_t i = 0; i < count; ++i) {
    const std::uint32_t next = (i + 1) % count;
    sides[0].push_back(i);
    sides[1].push_back(i + count);
    sides.push_back({i, next, next + count, i + count});
  }
  return sides;
}

const Sides& sides_of_solid(CellType type) {
  static const Sides tetrahedron{{0, 1, 2}, {0, 1, 3}, {1, 2, 3}, {0, 2, 3}};
  static const Sides voxel{{0, 1, 3, 2}, {4, 5, 7, 6}, {0, 1, 5, 4},
                           {2, 3, 7, 6}, {0, 2, 6, 4}, {1, 3, 7, 5}};
  static const Sides hexahedron = sides_of_prism(4);
  static const Sides wedge = sides_of_prism(3);
  static const Sides pyramid{{0, 1, 2, 3}, {0, 1, 4}, {1, 2, 4}, {2, 3, 4}, {3, 0, 4}};
  static const Sides pentagonal = sides_of_prism(5);
  static const Sides hexagonal = sides_of_prism(6);
  static const Sides none;
  if (type == pentagonal_prism_type) return pentagonal;
  if (type == hexagonal_prism_type) return hexagonal;
  switch (type) {
    case CellType::tetrahedron: return tetrahedron;
    case CellType::voxel: return voxel;
    case CellType::hexahedron: return hexahedron;
    case CellType::wedge: return wedge;
    case CellType::pyramid: return pyramid;
    default: return none;
  }
}

std::vector<std::uint32_t> rim_of_flat_cell(std::uint8_t type,
                                            std::span<const std::uint32_t> points) {
  const CellKind& kind = kind_of_cell(type);
  if (kind.dimension != 2) return {};
  if (kind.linear == pixel_type) return {points[0], points[1], points[3], points[2]};
  if (kind.linear == strip_type) {
    std::vector<std::uint32_t> rim(points.size());
    for (std::size_t i = 0; i < rim.size(); ++i) {
      rim[i % 2 == 0 ? i / 2 : rim.size() - 1 - i / 2] = points[i];
    }
    return rim;
  }
  if (kind.corners != 0) points = points.first(kind.corners);
  return {points.begin(), points.end()};
}

template <class Visit>
void visit_sides(const Mesh& mesh, std::size_t cell, const Visit& visit) {
  const std::uint8_t type = mesh.cell_types.values<std::uint8_t>()[cell];
  if (static_cast<CellType>(type) == CellType::polyhedron) {
    for (const std::uint32_t face : list_at(mesh.cell_faces, cell))
      visit(list_at(mesh.face_points, face));
    return;
  }
  const std::span<const std::uint32_t> points = list_at(mesh.cell_points, cell);
  std::array<std::uint32_t, 6> corners{};
  for (const std::vector<std::uint32_t>& side : sides_of_solid(kind_of_cell(type).linear)) {
    for (std::size_t i = 0; i < side.size(); ++i) corners[i] = points[side[i]];
    visit(std::span<const std::uint32_t>(corners.data(), side.size()));
  }
}

// Points are known by their places, so that pieces which share no points show no seam.
std::uint64_t key_of_place(Vec3 point) {
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value + 0.0); };
  return scrambled(bits(point.x) + scrambled(bits(point.y) + scrambled(bits(point.z))));
}

void add_face(Hull& hull, std::vector<Vec3> corners, Vec3 inside) {
  Vec3 normal{};
  for (std::size_t i = 2; i < corners.size(); ++i) {
    normal = normal + cross(corners[i - 1] - corners[0], corners[i] - corners[0]);
  }
  if (!(length(normal) > 0)) return;
  const bool inward = hull.has_depth && dot(normal, corners[0] - inside) < 0;
  hull.faces.push_back({std::move(corners), (inward ? -1 : 1) * unit(normal)});
}

std::vector<Vec3> places_of(const Geometry& geometry, std::span<const std::uint32_t> points) {
  std::vector<Vec3> places;
  for (const std::uint32_t point : points) places.push_back(geometry.point(point));
  return places;
}

void add_outer_sides(Hull& hull, const Geometry& geometry, const Mesh& mesh) {
  constexpr std::size_t grain = 4096;
  using Side = std::span<const std::uint32_t>;
  std::vector<std::uint64_t> keys(geometry.point_count());
  for_each_index(keys.size(), grain,
                 [&](std::size_t i) { keys[i] = key_of_place(geometry.point(i)); });
  const auto key_of_side = [&](Side side) {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < side.size(); ++i) {
      bool repeats = false;
      for (std::size_t before = 0; before < i; ++before) repeats |= side[before] == side[i];
      sum += repeats ? 0 : keys[side[i]];
    }
    return sum;
  };

  // Twins cancel at their lowest point, which rules out nearly all sides without a table of them.
  std::vector<std::uint64_t> unmatched(keys.size());
  const auto unmatched_at = [&](Side side) -> std::uint64_t& {
    return unmatched[*std::min_element(side.begin(), side.end())];
  };
  std::vector<std::uint8_t> may_be_outer(geometry.cell_count());
  for_each_index(may_be_outer.size(), grain, [&](std::size_t cell) {
    visit_sides(mesh, cell, [&](Side side) {
      std::atomic_ref(unmatched_at(side)).fetch_xor(key_of_side(side), std::memory_order_relaxed);
    });
  });
  for_each_index(may_be_outer.size(), grain, [&](std::size_t cell) {
    visit_sides(mesh, cell, [&](Side side) {
      if (unmatched_at(side) != 0) may_be_outer[cell] = 1;
    });
  });

  std::unordered_map<std::uint64_t, std::size_t> single;
  for (std::size_t cell = 0; cell < may_be_outer.size(); ++cell) {
    if (may_be_outer[cell] == 0) continue;
    visit_sides(mesh, cell, [&](Side side) {
      if (unmatched_at(side) == 0) return;
      if (const auto [at, is_new] = single.try_emplace(key_of_side(side), cell); !is_new)
        single.erase(at);
    });
  }
  for (const auto& entry : single) {
    const Vec3 inside = mean_point(geometry, list_at(mesh.cell_points, entry.second));
    visit_sides(mesh, entry.second, [&](Side side) {
      if (key_of_side(side) == entry.first) add_face(hull, places_of(geometry, side), inside);
    });
  }
}

// The only axis along which all points lie in two layers.
std::optional<Vec3> thin_axis(const Hull& hull, const Geometry& geometry) {
  std::vector<Vec3> axes;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double low = hull.bounds.low[axis];
    const double high = hull.bounds.high[axis];
    const auto in_a_layer = [&](double at) {
      return std::min(at - low, high - at) <= 1e-4 * (high - low);
    };
    std::size_t i = 0;
    while (i < geometry.point_count() && in_a_layer(geometry.point(i)[axis])) ++i;
    if (i == geometry.point_count())
      axes.push_back({axis == 0 ? 1.0 : 0, axis == 1 ? 1.0 : 0, axis == 2 ? 1.0 : 0});
  }
  return axes.size() == 1 ? std::optional(axes[0]) : std::nullopt;
}

void add_mesh(Hull& hull, const Geometry& geometry, const Mesh& mesh) {
  add_outer_sides(hull, geometry, mesh);
  if (!hull.faces.empty()) {
    hull.flat_normal = thin_axis(hull, geometry);
    return;
  }
  hull.has_depth = false;
  const std::span<const std::uint8_t> types = mesh.cell_types.values<std::uint8_t>();
  for (std::size_t cell = 0; cell < types.size(); ++cell) {
    add_face(hull,
             places_of(geometry, rim_of_flat_cell(types[cell], list_at(mesh.cell_points, cell))),
             {});
  }
  if (!hull.faces.empty()) hull.flat_normal = hull.faces[0].normal;
}

void add_grid(Hull& hull, const UniformGrid& grid) {
  std::array<Vec3, 8> corners{};
  for (std::size_t corner = 0; corner < corners.size(); ++corner) {
    corners[corner] = grid.origin;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto steps = static_cast<double>((corner >> axis & 1) * (grid.size[axis] - 1));
      corners[corner] = corners[corner] + steps * grid.axes[axis];
    }
  }
  hull.has_depth = std::count(grid.size.begin(), grid.size.end(), 1) == 0;
  for (const std::vector<std::uint32_t>& side : sides_of_solid(CellType::voxel)) {
    add_face(hull, {corners[side[0]], corners[side[1]], corners[side[2]], corners[side[3]]},
             between(corners[0], corners[7], 0.5));
  }
  if (!hull.has_depth && hull.faces.size() > 1) hull.faces.pop_back();
  const auto is_thin = [](std::size_t points) { return points <= 2; };
  if (std::count_if(grid.size.begin(), grid.size.end(), is_thin) == 1) {
    const auto axis = std::find_if(grid.size.begin(), grid.size.end(), is_thin) - grid.size.begin();
    hull.flat_normal = unit(cross(grid.axes[(axis + 1) % 3], grid.axes[(axis + 2) % 3]));
  }
}

}  // namespace

Hull hull_of(const Geometry& geometry) {
  const auto [low, high] = geometry.bounds();
  Hull hull;
  hull.bounds = {low, high};
  if (const auto* mesh = std::get_if<Mesh>(&geometry.shape)) {
    add_mesh(hull, geometry, *mesh);
  } else {
    add_grid(hull, std::get<UniformGrid>(geometry.shape));
  }
  return hull;
}

std::vector<std::array<Vec3, 2>> outline_of(const Hull& hull, Vec3 view) {
  struct Edge {
    std::array<Vec3, 2> ends;
    Vec3 normal;
  };
  const auto faces_us = [&](Vec3 normal) { return dot(normal, view) > 1e-6; };
  std::vector<std::array<Vec3, 2>> lines;
  std::unordered_map<std::uint64_t, Edge> open;
  for (const Hull::Face& face : hull.faces) {
    for (std::size_t i = 0; i < face.corners.size(); ++i) {
      const std::array ends{face.corners[i], face.corners[(i + 1) % face.corners.size()]};
      const auto [at, is_new] =
          open.try_emplace(key_of_place(ends[0]) + key_of_place(ends[1]), Edge{ends, face.normal});
      if (is_new) continue;
      const Vec3 other = at->second.normal;
      if (hull.has_depth &&
          (dot(other, face.normal) < crease_cosine || faces_us(other) != faces_us(face.normal))) {
        lines.push_back(ends);
      }
      open.erase(at);
    }
  }
  for (const auto& entry : open) lines.push_back(entry.second.ends);
  return lines;
}

}  // namespace codims::tracing
