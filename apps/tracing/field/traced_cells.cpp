#include "apps/tracing/field/traced_cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <codims/error.hpp>
#include <map>

namespace codims::tracing {
namespace {

int highest_dimension(std::span<const std::uint8_t> types) {
  int dimension = 0;
  for (const std::uint8_t type : types) dimension = std::max(dimension, cell_kinds[type].dimension);
  return dimension;
}

std::string name_of_refused(CellType type) {
  const std::map<int, std::string> names{
      {1, "vertex"},   {2, "poly-vertex"},        {3, "line"},
      {4, "polyline"}, {36, "quadratic polygon"}, {41, "convex point set"}};
  const auto known = names.find(static_cast<int>(type));
  return cell_type_name(type) + (known == names.end() ? "" : " (" + known->second + ")");
}

// Readers count the points of linear cells only.
void check_corner_counts(const Mesh& mesh, const std::string& path) {
  const std::span<const std::uint8_t> types = mesh.cell_types.values<std::uint8_t>();
  for (std::size_t cell = 0; cell < types.size(); ++cell) {
    if (list_at(mesh.cell_points, cell).size() < cell_kinds[types[cell]].corners) {
      throw Error(ErrorKind::data,
                  fmt::format("cell {} of \"{}\" has too few points for a {}", cell, path,
                              cell_type_name(cell_kinds[types[cell]].linear)));
    }
  }
}

Corners corners_in_grid(const UniformGrid& grid, std::size_t cell) {
  Corners corners;
  corners.reserve(8);
  corners.push_back(0);
  std::size_t stride = 1;
  for (const std::size_t points : grid.size) {
    if (points == 1) continue;
    for (std::size_t i = 0, before = corners.size(); i < before; ++i) {
      corners[i] += cell % (points - 1) * stride;
      corners.push_back(corners[i] + stride);
    }
    cell /= points - 1;
    stride *= points;
  }
  return corners;
}

}  // namespace

std::vector<std::uint32_t> as_set(std::vector<std::uint32_t> ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

std::vector<std::uint8_t> types_in(const Mesh& mesh) {
  const std::bitset<256> occurs = types_among(mesh.cell_types);
  std::vector<std::uint8_t> types;
  for (std::size_t type = 0; type < occurs.size(); ++type) {
    if (occurs[type]) types.push_back(static_cast<std::uint8_t>(type));
  }
  return types;
}

int dimension_of(const Mesh& mesh) { return highest_dimension(types_in(mesh)); }

std::vector<std::string> check_traceable(const Geometry& geometry, const std::string& path) {
  if (geometry.cell_count() == 0) {
    throw Error(ErrorKind::data, fmt::format("\"{}\" has no cells to trace through", path));
  }
  const auto* mesh = std::get_if<Mesh>(&geometry.shape);
  if (mesh == nullptr) return {};
  const std::vector<std::uint8_t> types = types_in(*mesh);
  const int dimension = highest_dimension(types);
  bool curved = false;
  bool lower = false;
  for (const std::uint8_t number : types) {
    const auto type = static_cast<CellType>(number);
    const CellKind& kind = cell_kinds[number];
    if (kind.dimension < 0 || dimension < 2) {
      throw Error(ErrorKind::data,
                  fmt::format("\"{}\" has cells of a type that cannot be traced through: {}", path,
                              name_of_refused(type)),
                  "tracing takes tetrahedra, hexahedra, voxels, prisms, pyramids and polyhedra, "
                  "or triangles, quads and polygons in a plane");
    }
    if (kind.higher_order || type == pixel_type || kind.is_polygonal_prism()) {
      check_corner_counts(*mesh, path);
    }
    curved |= kind.dimension == dimension && kind.higher_order;
    lower |= kind.dimension < dimension;
  }
  std::vector<std::string> notes;
  if (curved) {
    notes.push_back(
        fmt::format("the higher-order cells of \"{}\" are traced by their corners", path));
  }
  if (lower) {
    notes.push_back(fmt::format("the cells of \"{}\" that have no {} are not part of the flow",
                                path, dimension == 3 ? "volume" : "area"));
  }
  return notes;
}

Corners corners_of(const Geometry& geometry, std::size_t cell) {
  const auto* mesh = std::get_if<Mesh>(&geometry.shape);
  if (mesh == nullptr) return corners_in_grid(std::get<UniformGrid>(geometry.shape), cell);
  std::span<const std::uint32_t> points = list_at(mesh->cell_points, cell);
  const std::size_t count = cell_kinds[mesh->cell_types.values<std::uint8_t>()[cell]].corners;
  if (count > 0) points = points.first(count);
  return {points.begin(), points.end()};
}

}  // namespace codims::tracing
