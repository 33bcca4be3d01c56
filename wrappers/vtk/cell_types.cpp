#include "wrappers/vtk/cell_types.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "wrappers/reading.hpp"

namespace codims::vtk {
namespace {

constexpr std::size_t quadratic_polygon = 36;

struct Corners {
  CellType type;
  std::size_t count;
};

Corners simplified(std::uint8_t number, std::size_t points) {
  const CellKind& kind = kind_of_cell(number);
  const CellType type{number};
  if (kind.higher_order) return {kind.linear, kind.corners};
  if (type == poly_vertex_type && points == 1) return {vertex_type, 1};
  if (type == polyline_type && points == 2) return {line_type, 2};
  if (type == polygon_type && points == 3) return {CellType::triangle, 3};
  if ((type == polygon_type && points == 4) || type == pixel_type) return {CellType::quad, 4};
  return {type, points};
}

}  // namespace

int dimension_of(const std::bitset<256>& types) {
  int greatest = -1;
  for (std::size_t type = 1; type < types.size(); ++type) {
    const int known = type == quadratic_polygon ? 2 : cell_kinds[type].dimension;
    if (types[type]) greatest = std::max(greatest, known < 0 ? 3 : known);
  }
  return greatest;
}

bool has_higher_order(const std::bitset<256>& types) {
  for (std::size_t type = 0; type < types.size(); ++type) {
    if (types[type] && cell_kinds[type].higher_order) return true;
  }
  return false;
}

void simplify_cells(const std::string& path, Mesh& mesh) {
  const std::bitset<256> present = types_among(mesh.cell_types);
  const auto has = [&](CellType type) { return present[static_cast<std::size_t>(type)]; };
  if (!has_higher_order(present) && !has(poly_vertex_type) && !has(polyline_type) &&
      !has(polygon_type) && !has(pixel_type)) {
    return;
  }
  const auto stored = mesh.cell_types.values<std::uint8_t>();
  const Buffer<std::uint8_t> types(stored.size());
  const Buffer<std::uint32_t> ends(stored.size());
  std::vector<std::uint32_t> items;
  for (std::size_t cell = 0; cell < stored.size(); ++cell) {
    const auto points = list_at(mesh.cell_points, cell);
    const Corners corners = simplified(stored[cell], points.size());
    if (points.size() < corners.count) {
      bad_file(path, fmt::format("cell {} has {} points, too few for a {}", cell, points.size(),
                                 cell_type_name(CellType{stored[cell]})));
    }
    items.insert(items.end(), points.data(), points.data() + corners.count);
    if (CellType{stored[cell]} == pixel_type) std::swap(items.end()[-1], items.end()[-2]);
    types[cell] = static_cast<std::uint8_t>(corners.type);
    ends[cell] = static_cast<std::uint32_t>(items.size());
  }
  mesh.cell_types = Array::of(types);
  mesh.cell_points = {Array::of(ends), array_of(items)};
}

}  // namespace codims::vtk
