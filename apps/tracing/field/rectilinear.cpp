#include "apps/tracing/field/rectilinear.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>

#include "apps/tracing/field/parallel.hpp"
#include "apps/tracing/field/traced_cells.hpp"

namespace codims::tracing {
namespace {

bool is_strictly_monotone(const std::vector<double>& values) {
  const double direction = std::copysign(1.0, values.back() - values.front());
  return std::adjacent_find(values.begin(), values.end(), [&](double a, double b) {
           return !(direction * (b - a) > 0 && std::isfinite(b - a));
         }) == values.end();
}

bool holds_for_each_row(std::size_t rows, const std::function<bool(std::size_t)>& holds) {
  std::atomic<bool> all = true;
  for_each_index(rows, 256, [&](std::size_t row) {
    if (all && !holds(row)) all = false;
  });
  return all;
}

bool has_points_of(const Geometry& geometry, const GridPlanes& planes) {
  const std::vector<double>& xs = planes[0];
  const std::size_t rows = planes[1].size();
  return holds_for_each_row(rows * planes[2].size(), [&](std::size_t row) {
    Vec3 expected{0, planes[1][row % rows], planes[2][row / rows]};
    for (std::size_t i = 0; i < xs.size(); ++i) {
      expected.x = xs[i];
      if (geometry.point(row * xs.size() + i) != expected) return false;
    }
    return true;
  });
}

// Each cell must be the first, moved to its place.
bool has_cells_of(const Mesh& mesh, const std::array<std::size_t, 3>& size) {
  const std::span<const std::uint32_t> first = list_at(mesh.cell_points, 0);
  const std::uint32_t* const items = mesh.cell_points.items.values<std::uint32_t>().data();
  const std::size_t rows = size[1] - 1;
  return holds_for_each_row(rows * (size[2] - 1), [&](std::size_t row) {
    const auto start = static_cast<std::uint32_t>((row / rows * size[1] + row % rows) * size[0]);
    const std::uint32_t* ids = items + 8 * row * (size[0] - 1);
    std::uint32_t differences = 0;
    for (std::uint32_t i = 0; i + 1 < size[0]; ++i, ids += 8) {
      for (std::size_t k = 0; k < 8; ++k) differences |= ids[k] ^ (start + i + first[k]);
    }
    return differences == 0;
  });
}

}  // namespace

std::optional<GridPlanes> planes_of_rectilinear(const Geometry& geometry) {
  const Mesh& mesh = std::get<Mesh>(geometry.shape);
  const std::vector<std::uint8_t> types = types_in(mesh);
  const auto type = static_cast<CellType>(types[0]);
  if (types.size() > 1 || (type != CellType::voxel && type != CellType::hexahedron)) return {};

  Corners corners = corners_of(geometry, 0);
  if (type == CellType::hexahedron) {
    std::swap(corners[2], corners[3]);
    std::swap(corners[6], corners[7]);
  }
  const std::size_t row = corners[2];
  const std::size_t layer = corners[4];
  if (row < 2 || layer < 2 * row ||
      corners != Corners{0, 1, row, row + 1, layer, layer + 1, layer + row, layer + row + 1}) {
    return {};
  }
  const std::array<std::size_t, 3> size{row, layer / row, geometry.point_count() / layer};
  if (size[0] * size[1] != layer || size[2] * layer != geometry.point_count() ||
      (size[0] - 1) * (size[1] - 1) * (size[2] - 1) != geometry.cell_count()) {
    return {};
  }

  GridPlanes planes;
  const std::array<std::size_t, 3> strides{1, row, layer};
  for (std::size_t a = 0; a < 3; ++a) {
    for (std::size_t i = 0; i < size[a]; ++i)
      planes[a].push_back(geometry.point(i * strides[a])[a]);
    if (!is_strictly_monotone(planes[a])) return {};
  }
  if (!has_points_of(geometry, planes) || !has_cells_of(mesh, size)) return {};
  return planes;
}

}  // namespace codims::tracing
