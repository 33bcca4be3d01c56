#pragma once

#include <codims/boundary.hpp>
#include <memory>

#include "apps/tracing/field/field_choice.hpp"

namespace codims::tracing {

class CellAverages;
class Domain;

// Reads a field as three components at each point, however the file holds it. The data set must
// outlive this. Safe to use from several threads.
class PointValues {
 public:
  // Given the domain, a velocity on cells is kept from crossing walls that the file does not state.
  PointValues(const Dataset& dataset, FieldChoice field, const Domain* domain = nullptr);

  // Throws if the snapshot has another mesh than the first.
  Array read(std::size_t snapshot) const;

 private:
  std::vector<Buffer<Vec3>> read_on_patches(std::size_t snapshot) const;

  const Dataset& dataset_;
  FieldChoice field_;
  std::shared_ptr<const CellAverages> averages_;  // for a field on cells
};

// Those of the first snapshot. None if the data set's format has no such thing.
std::vector<Patch> patches_of(const Dataset& dataset);

}  // namespace codims::tracing
