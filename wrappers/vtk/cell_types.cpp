#include "wrappers/vtk/cell_types.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "wrappers/reading.hpp"

namespace codims::vtk {
namespace {

constexpr std::uint8_t vertex = 1;
constexpr std::uint8_t poly_vertex = 2;
constexpr std::uint8_t line = 3;
constexpr std::uint8_t polyline = 4;
constexpr std::uint8_t polygon = 7;
constexpr std::uint8_t pixel = 8;
constexpr std::uint8_t quadratic_polygon = 36;

struct Corners {
  std::uint8_t type = 0;
  std::size_t count = 0;
};

// Quadratic, cubic, Lagrange and Bézier cells all list their corners first.
Corners corners_of(std::size_t higher_type) {
  const auto linear = [](CellType type, std::size_t count) {
    return Corners{static_cast<std::uint8_t>(type), count};
  };
  const auto among = [&](std::initializer_list<std::size_t> types) {
    return std::find(types.begin(), types.end(), higher_type) != types.end();
  };
  if (among({21, 35, 68, 75})) return {line, 2};
  if (among({22, 34, 69, 76})) return linear(CellType::triangle, 3);
  if (among({23, 28, 30, 70, 77})) return linear(CellType::quad, 4);
  if (among({24, 71, 78})) return linear(CellType::tetrahedron, 4);
  if (among({25, 29, 33, 72, 79})) return linear(CellType::hexahedron, 8);
  if (among({26, 31, 32, 73, 80})) return linear(CellType::wedge, 6);
  if (among({27, 37, 74, 81})) return linear(CellType::pyramid, 5);
  return {};
}

Corners simplified(std::uint8_t type, std::size_t points) {
  if (const Corners corners = corners_of(type); corners.count != 0) return corners;
  if (type == poly_vertex && points == 1) return {vertex, 1};
  if (type == polyline && points == 2) return {line, 2};
  if (type == polygon && points == 3) return {static_cast<std::uint8_t>(CellType::triangle), 3};
  if ((type == polygon && points == 4) || type == pixel) {
    return {static_cast<std::uint8_t>(CellType::quad), 4};
  }
  return {type, points};
}

}  // namespace

std::bitset<256> types_among(const Array& cell_types) {
  const auto types = cell_types.values<std::uint8_t>();
  std::bitset<256> found;
  if (types.empty()) return found;
  if (std::memcmp(types.data(), types.data() + 1, types.size() - 1) == 0) {
    return found.set(types[0]);
  }
  for (const std::uint8_t type : types) found[type] = true;
  return found;
}

int dimension_of(const std::bitset<256>& types) {
  int greatest = -1;
  for (std::size_t type = vertex; type < types.size(); ++type) {
    if (!types[type]) continue;
    const std::size_t linear = corners_of(type).count != 0 ? corners_of(type).type : type;
    const bool flat = CellType(linear) <= CellType::quad || type == quadratic_polygon;
    greatest = std::max(greatest, linear <= poly_vertex ? 0
                                  : linear <= polyline  ? 1
                                  : flat                ? 2
                                                        : 3);
  }
  return greatest;
}

bool has_higher_order(const std::bitset<256>& types) {
  for (std::size_t type = 0; type < types.size(); ++type) {
    if (types[type] && corners_of(type).count != 0) return true;
  }
  return false;
}

void simplify_cells(const std::string& path, Mesh& mesh) {
  const std::bitset<256> present = types_among(mesh.cell_types);
  if (!has_higher_order(present) && !present[poly_vertex] && !present[polyline] &&
      !present[polygon] && !present[pixel]) {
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
    if (stored[cell] == pixel) std::swap(items.end()[-1], items.end()[-2]);
    types[cell] = corners.type;
    ends[cell] = static_cast<std::uint32_t>(items.size());
  }
  mesh.cell_types = Array::of(types);
  mesh.cell_points = {Array::of(ends), array_of(items)};
}

}  // namespace codims::vtk
