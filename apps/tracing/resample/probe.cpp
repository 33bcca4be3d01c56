#include "apps/tracing/resample/probe.hpp"

#include "apps/tracing/field/parallel.hpp"
#include "apps/tracing/kernel/sampling.hpp"

namespace codims::tracing {

Probe::Probe(const Geometry& geometry, const UniformGrid& lattice, const std::string& path)
    : lattice_(lattice), domain_(make_domain(geometry, path)), footprint_(geometry, lattice) {}

Array Probe::fill(const Runtime& runtime, const Sampler& sample) const {
  constexpr std::size_t points_per_task = 16384;
  const std::array<std::size_t, 3>& size = lattice_.size;
  const std::size_t rows = size[1] * size[2];
  const std::size_t rows_per_task = points_per_task / size[0] + 1;
  const Buffer<float> values(size[0] * rows);
  for_each_index((rows - 1) / rows_per_task + 1, 1, [&](std::size_t task) {
    runtime.check_cancelled();
    std::vector<Vec3> points;
    std::vector<float*> places;
    points.reserve(rows_per_task * size[0]);
    places.reserve(points.capacity());
    for (std::size_t row = task * rows_per_task; row < std::min(rows, (task + 1) * rows_per_task);
         ++row) {
      const std::size_t j = row % size[1];
      const std::size_t k = row / size[1];
      const Vec3 start = lattice_.origin + static_cast<double>(j) * lattice_.axes[1] +
                         static_cast<double>(k) * lattice_.axes[2];
      std::fill_n(&values[row * size[0]], size[0], NAN);
      for (std::size_t step = 0; step < size[0]; ++step) {
        // To and fro, so that a row begins where the last one ended.
        const std::size_t i = row % 2 == 0 ? step : size[0] - 1 - step;
        if (!footprint_.covers({i, j, k})) continue;
        points.push_back(start + static_cast<double>(i) * lattice_.axes[0]);
        places.push_back(&values[row * size[0] + i]);
      }
    }
    const std::vector<float> found = sample(points);
    for (std::size_t i = 0; i < found.size(); ++i) *places[i] = found[i];
  });
  return Array::of(values);
}

Array Probe::interpolate(std::shared_ptr<const Dataset> steady, const FieldInfo& field,
                         const Runtime& runtime) const {
  const FlowField flow(std::move(steady), {field.name, {&field}}, domain_);
  flow.preload(0, 0);
  return fill(runtime, [&](std::span<const Vec3> points) {
    std::vector<Vec3> vectors(points.size());
    std::vector<Flow::Sample> outcomes(points.size());
    sample_in_order(flow, points, std::vector<double>(points.size()), vectors, outcomes);
    std::vector<float> values(points.size(), NAN);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (outcomes[i] != Flow::Sample::found) continue;
      values[i] = static_cast<float>(field.components == 1 ? vectors[i].x : length(vectors[i]));
    }
    return values;
  });
}

Array Probe::look_up(const Array& on_cells, const Runtime& runtime) const {
  const Array narrow = on_cells.as(ScalarType::float32);
  const std::span<const float> of_cells = narrow.values<float>();
  return fill(runtime, [&](std::span<const Vec3> points) {
    std::vector<float> values(points.size(), NAN);
    CellIndex cell = no_cell;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (cell != no_cell) {
        const Leg leg = domain_->walk(cell, points[i - 1], points[i]);
        cell = leg.end == Leg::arrived ? leg.cell : no_cell;
      }
      if (cell == no_cell) cell = domain_->find(points[i]);
      if (cell != no_cell) values[i] = of_cells[domain_->id_in_file(cell)];
    }
    return values;
  });
}

}  // namespace codims::tracing
