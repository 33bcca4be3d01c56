#include "apps/tracing/resample/probe.hpp"

#include "apps/tracing/field/parallel.hpp"

namespace codims::tracing {

Probe::Probe(const Geometry& geometry, const UniformGrid& lattice, const std::string& path)
    : lattice_(lattice), domain_(make_domain(geometry, path)), footprint_(geometry, lattice) {}

// Each row is a walk from cell to cell, with a search only where it enters the mesh.
template <class ValueAt>
Array Probe::fill(const Runtime& runtime, const ValueAt& value_at) const {
  const std::array<std::size_t, 3>& size = lattice_.size;
  const Buffer<float> values(size[0] * size[1] * size[2]);
  for_each_index(size[1] * size[2], 16, [&](std::size_t row) {
    runtime.check_cancelled();
    const std::size_t j = row % size[1];
    const std::size_t k = row / size[1];
    const Vec3 start = lattice_.origin + static_cast<double>(j) * lattice_.axes[1] +
                       static_cast<double>(k) * lattice_.axes[2];
    CellIndex cell = no_cell;
    Vec3 before{};
    for (std::size_t i = 0; i < size[0]; ++i) {
      const Vec3 point = start + static_cast<double>(i) * lattice_.axes[0];
      if (cell != no_cell) {
        const Leg leg = domain_->walk(cell, before, point);
        cell = leg.end == Leg::arrived ? leg.cell : no_cell;
      }
      if (cell == no_cell && footprint_.covers({i, j, k})) cell = domain_->find(point);
      values[row * size[0] + i] = cell == no_cell ? NAN : static_cast<float>(value_at(cell, point));
      before = point;
    }
  });
  return Array::of(values);
}

Array Probe::interpolate(const Array& on_points, bool is_scalar, const Runtime& runtime) const {
  const Array arranged = domain_->arrange(on_points);
  const float* const tuples = arranged.values<float>().data();
  return fill(runtime, [&](CellIndex cell, Vec3 point) {
    const Stencil stencil = domain_->stencil(cell, point);
    Vec3 sum{};
    for (std::size_t i = 0; i < stencil.size; ++i) {
      const float* const tuple = tuples + stencil.points[i] * arranged.components;
      sum = sum + stencil.weights[i] * Vec3{tuple[0], tuple[1], tuple[2]};
    }
    return is_scalar ? sum.x : length(sum);
  });
}

Array Probe::look_up(const Array& on_cells, const Runtime& runtime) const {
  const Array narrow = on_cells.as(ScalarType::float32);
  const std::span<const float> values = narrow.values<float>();
  return fill(runtime, [&](CellIndex cell, Vec3) { return values[domain_->id_in_file(cell)]; });
}

}  // namespace codims::tracing
