#include "apps/tracing/resample/footprint.hpp"

#include <codims/memory.hpp>

#include "apps/tracing/field/parallel.hpp"
#include "apps/tracing/field/traced_cells.hpp"
#include "apps/tracing/field/vectors.hpp"

namespace codims::tracing {

Footprint::Footprint(const Geometry& geometry, const UniformGrid& lattice) {
  for (std::size_t axis = 0; axis < 3; ++axis) tiles_[axis] = (lattice.size[axis] - 1) / tile + 1;
  check_memory(tiles_[0] * tiles_[1] * tiles_[2]);
  covered_ = std::vector<std::atomic<bool>>(tiles_[0] * tiles_[1] * tiles_[2]);
  const auto* mesh = std::get_if<Mesh>(&geometry.shape);
  if (mesh == nullptr) {
    cover({0, 0, 0}, {Box::far, Box::far, Box::far});
    return;
  }
  const std::array<Vec3, 3> rates = gradients_of(lattice.axes[0], lattice.axes[1], lattice.axes[2]);
  const Buffer<Vec3> indices(geometry.point_count());
  for_each_index(indices.size(), 8192, [&](std::size_t point) {
    const Vec3 offset = geometry.point(point) - lattice.origin;
    indices[point] = {dot(rates[0], offset), dot(rates[1], offset), dot(rates[2], offset)};
  });
  for_each_index(geometry.cell_count(), 4096, [&](std::size_t cell) {
    Box box;
    for (const std::uint32_t point : list_at(mesh->cell_points, cell)) box.include(indices[point]);
    cover(box.low, box.high);
  });
}

void Footprint::cover(Vec3 low, Vec3 high) {
  // Far more than the rounding that a domain allows for.
  constexpr double margin = 0.5;
  Indices first{};
  Indices end{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto clamped = [&](double place) {
      return place > 0 ? static_cast<std::size_t>(std::min<double>(place, tiles_[axis])) : 0;
    };
    first[axis] = clamped(std::ceil(low[axis] - margin) / tile);
    end[axis] = clamped((high[axis] + margin) / tile + 1);
  }
  for (std::size_t k = first[2]; k < end[2]; ++k) {
    for (std::size_t j = first[1]; j < end[1]; ++j) {
      for (std::size_t i = first[0]; i < end[0]; ++i) {
        covered_[tile_number({i, j, k})].store(true, std::memory_order_relaxed);
      }
    }
  }
}

}  // namespace codims::tracing
