#include "wrappers/same_geometry.hpp"

#include <algorithm>
#include <cstring>

namespace codims {
namespace {

bool same_values(const Array& a, const Array& b) {
  return a.type == b.type && a.size() == b.size() &&
         (a.size() == 0 ||
          std::memcmp(a.data.get(), b.data.get(), a.size() * scalar_size(a.type)) == 0);
}

}  // namespace

bool is_same_geometry(const Geometry& a, const Geometry& b) {
  if (a.shape.index() != b.shape.index()) return false;
  if (const auto* grid = std::get_if<UniformGrid>(&a.shape)) {
    return *grid == std::get<UniformGrid>(b.shape);
  }
  const auto arrays = [](const Geometry& geometry) {
    const Mesh& mesh = std::get<Mesh>(geometry.shape);
    return std::array{
        mesh.points,          mesh.cell_types,       mesh.cell_points.ends, mesh.cell_points.items,
        mesh.cell_faces.ends, mesh.cell_faces.items, mesh.face_points.ends, mesh.face_points.items};
  };
  const auto of_a = arrays(a);
  return std::equal(of_a.begin(), of_a.end(), arrays(b).begin(), same_values);
}

}  // namespace codims
