#include "apps/tracing/field/plane.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>
#include <utility>

#include "apps/tracing/field/traced_cells.hpp"

namespace codims::tracing {

// A 2-D mesh may stray from its plane by this share of its width, as coordinates in text do.
constexpr double flatness = 1e-4;

double rounding_of(ScalarType type, const Box& bounds) {
  return bounds.magnitude() * (type == ScalarType::float32
                                   ? std::numeric_limits<float>::epsilon()
                                   : 8 * std::numeric_limits<double>::epsilon());
}

Plane plane_of(const Geometry& geometry, const std::string& path) {
  const Mesh& mesh = std::get<Mesh>(geometry.shape);
  const std::span<const std::uint8_t> types = mesh.cell_types.values<std::uint8_t>();
  std::vector<bool> used(geometry.point_count());
  Plane plane;
  Box bounds;
  for (std::size_t cell = 0; cell < types.size(); ++cell) {
    const Corners corners = corners_of(geometry, cell);
    if (kind_of_cell(types[cell]).dimension != 2 || corners.size() < 3) continue;
    plane.point = geometry.point(corners[0]);
    Vec3 before{};
    for (const std::size_t corner : corners) {
      used[corner] = true;
      bounds.include(geometry.point(corner));
      const Vec3 arm = geometry.point(corner) - plane.point;
      const Vec3 area = cross(std::exchange(before, arm), arm);
      plane.normal = dot(area, plane.normal) < 0 ? plane.normal - area : plane.normal + area;
    }
  }
  if (!std::isnormal(length(plane.normal))) {
    throw Error(ErrorKind::data, fmt::format("the cells of \"{}\" have no area", path));
  }
  plane.normal = unit(plane.normal);
  for (std::size_t point = 0; point < used.size(); ++point) {
    const double depth = dot(geometry.point(point) - plane.point, plane.normal);
    if (used[point]) plane.thickness = std::max(plane.thickness, std::abs(depth));
  }
  plane.thickness += rounding_of(ScalarType::float64, bounds);
  if (plane.thickness > flatness * largest_component(bounds.high - bounds.low) +
                            4 * rounding_of(mesh.points.type, bounds)) {
    throw Error(ErrorKind::data,
                fmt::format("\"{}\" is a curved surface, which cannot be traced through", path),
                "tracing needs solid cells, or 2-D cells that lie in one plane");
  }
  return plane;
}

}  // namespace codims::tracing
