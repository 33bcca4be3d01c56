#pragma once

#include <codims/dataset.hpp>
#include <optional>

#include "apps/tracing/field/vectors.hpp"

namespace codims::tracing {

// The faces of a domain that belong to one cell only, or the cells themselves of a 2-D domain.
struct Hull {
  struct Face {
    std::vector<Vec3> corners;
    Vec3 normal;  // of unit length, and outward if the domain has depth
  };

  std::vector<Face> faces;
  Box bounds;
  bool has_depth = true;
  std::optional<Vec3> flat_normal;  // if the domain is 2-D or one cell thick
};

Hull hull_of(const Geometry& geometry);

// The creases and rims of a hull, and its silhouette from a direction.
std::vector<std::array<Vec3, 2>> outline_of(const Hull& hull, Vec3 view);

}  // namespace codims::tracing
