#pragma once

#include <codims/dataset.hpp>
#include <optional>
#include <string>
#include <vector>

#include "apps/tracing/field/vectors.hpp"

namespace codims::tracing {

// What a user may say about the points at which a mesh is sampled.
struct LatticeWish {
  std::vector<std::size_t> resolution;  // points along the longest side, or along each, or none
  std::optional<Box> box;
};

// Along x, y and z, from one side of the box to the other. That of a 2-D mesh is one slice in its
// plane. Throws if the cells have no volume and are not flat.
UniformGrid lattice_over(const Geometry& geometry, const LatticeWish& wish,
                         const std::string& path);

}  // namespace codims::tracing
