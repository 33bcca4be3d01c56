#pragma once

#include <codims/dataset.hpp>
#include <string>

#include "apps/tracing/field/vectors.hpp"

namespace codims::tracing {

// Where a 2-D mesh lies. Its flow is the same at any depth.
struct Plane {
  Vec3 point = {};
  Vec3 normal = {};      // of length 1, or 0 for a 3-D mesh
  double thickness = 0;  // how far the mesh's points stray from it

  Vec3 along(Vec3 vector) const { return vector - dot(vector, normal) * normal; }
  Vec3 foot(Vec3 p) const { return p - dot(p - point, normal) * normal; }
};

// The distance by which storing coordinates as `type` may have moved them.
double rounding_of(ScalarType type, const Box& bounds);

// Of a mesh of 2-D cells. Throws if they have no area, or are not flat.
Plane plane_of(const Geometry& geometry, const std::string& path);

}  // namespace codims::tracing
