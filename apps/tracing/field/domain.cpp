#include "apps/tracing/field/domain.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>

#include "apps/tracing/field/grid_domain.hpp"
#include "apps/tracing/field/tet_domain.hpp"

namespace codims::tracing {

void check_traceable(const Geometry& geometry, const std::string& path) {
  if (geometry.cell_count() == 0) {
    throw Error(ErrorKind::data, fmt::format("\"{}\" has no cells to trace through", path));
  }
  const auto* mesh = std::get_if<Mesh>(&geometry.shape);
  if (mesh == nullptr) return;
  for (const std::uint8_t number : mesh->cell_types.values<std::uint8_t>()) {
    if (const auto type = static_cast<CellType>(number); type != CellType::tetrahedron) {
      throw Error(ErrorKind::data,
                  fmt::format("\"{}\" has cells of a type that cannot be traced through: {}", path,
                              cell_type_name(type)),
                  "tracing takes tetrahedra and uniform grids; ParaView's Tetrahedralize filter "
                  "converts other meshes");
    }
  }
}

std::unique_ptr<const Domain> make_domain(const Geometry& geometry, const std::string& path) {
  check_traceable(geometry, path);
  if (std::holds_alternative<Mesh>(geometry.shape)) {
    return std::make_unique<TetDomain>(geometry, path);
  }
  return std::make_unique<GridDomain>(geometry, path);
}

Corners corners_of(const Geometry& geometry, std::size_t cell) {
  Corners corners;
  if (const auto* mesh = std::get_if<Mesh>(&geometry.shape)) {
    for (const std::uint32_t point :
         mesh->cell_points.items.values<std::uint32_t>().subspan(4 * cell, 4)) {
      corners.points[corners.size++] = point;
    }
    return corners;
  }
  corners.points[corners.size++] = 0;
  std::size_t stride = 1;
  for (const std::size_t points : std::get<UniformGrid>(geometry.shape).size) {
    if (points == 1) continue;
    for (std::size_t i = 0; i < corners.size; ++i) {
      corners.points[i] += cell % (points - 1) * stride;
      corners.points[i + corners.size] = corners.points[i] + stride;
    }
    corners.size *= 2;
    cell /= points - 1;
    stride *= points;
  }
  return corners;
}

}  // namespace codims::tracing
