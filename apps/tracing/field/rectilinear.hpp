#pragma once

#include <array>
#include <codims/dataset.hpp>
#include <optional>
#include <vector>

namespace codims::tracing {

// The x, y and z of the planes between a grid's cells, each rising or falling strictly.
using GridPlanes = std::array<std::vector<double>, 3>;

// Nothing unless the mesh is a rectilinear grid, with its points and cells in the order of one.
// Such a mesh needs no index.
std::optional<GridPlanes> planes_of_rectilinear(const Geometry& geometry);

}  // namespace codims::tracing
