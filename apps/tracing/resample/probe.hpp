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

  // From three components at each of the file's points: the first, or else their length.
  Array interpolate(const Array& on_points, bool is_scalar, const Runtime& runtime) const;

  // From one number for each of the file's cells.
  Array look_up(const Array& on_cells, const Runtime& runtime) const;

 private:
  template <class ValueAt>
  Array fill(const Runtime& runtime, const ValueAt& value_at) const;

  UniformGrid lattice_;
  std::unique_ptr<const Domain> domain_;
  Footprint footprint_;
};

}  // namespace codims::tracing
