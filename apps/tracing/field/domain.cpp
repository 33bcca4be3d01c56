#include "apps/tracing/field/domain.hpp"

#include "apps/tracing/field/brick_domain.hpp"
#include "apps/tracing/field/brick_source.hpp"
#include "apps/tracing/field/grid_domain.hpp"
#include "apps/tracing/field/tet_domain.hpp"

namespace codims::tracing {

std::unique_ptr<const Domain> make_domain(const Geometry& geometry, const std::string& path) {
  check_traceable(geometry, path);
  const auto* mesh = std::get_if<Mesh>(&geometry.shape);
  if (mesh == nullptr) return std::make_unique<GridDomain>(geometry, path);
  if (std::optional<GridPlanes> planes = planes_of_rectilinear(geometry)) {
    return std::make_unique<GridDomain>(std::move(*planes), mesh->points.type, path);
  }
  bool tetrahedra = false;
  bool other_solids = false;
  for (const std::uint8_t type : types_in(*mesh)) {
    const CellKind& kind = kind_of_cell(type);
    if (kind.dimension == 3)
      (kind.linear == CellType::tetrahedron ? tetrahedra : other_solids) = true;
  }
  if (tetrahedra && !other_solids) return std::make_unique<TetDomain>(*mesh, path);
  return std::make_unique<BrickDomain>(BrickSource(geometry, path), path);
}

}  // namespace codims::tracing
