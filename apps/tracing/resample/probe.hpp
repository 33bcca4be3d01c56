#pragma once

#include <codims/runtime.hpp>

#include "apps/tracing/field/domain.hpp"
#include "apps/tracing/resample/footprint.hpp"

namespace codims::tracing {

// Takes the fields of one mesh to the points of a lattice, as float32 with NaN outside the mesh.
// Works on all threads, and gives the same on any number.
class Probe {
 public:
  Probe(const Geometry& geometry, const UniformGrid& lattice, const std::string& path);

  // Of a steady data set on that mesh: a scalar, or the length of up to three components.
  Array interpolate(std::shared_ptr<const Dataset> steady, const FieldInfo& field,
                    const Runtime& runtime) const;

  // From one number for each of the file's cells.
  Array look_up(const Array& on_cells, const Runtime& runtime) const;

 private:
  // Gives one value for each of the points, most of which are next to the one before.
  using Sampler = std::function<std::vector<float>(std::span<const Vec3> points)>;

  Array fill(const Runtime& runtime, const Sampler& sample) const;

  UniformGrid lattice_;
  std::shared_ptr<const Domain> domain_;
  Footprint footprint_;
};

}  // namespace codims::tracing
