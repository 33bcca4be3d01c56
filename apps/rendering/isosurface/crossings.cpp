#include "apps/rendering/isosurface/crossings.hpp"

#include <algorithm>
#include <cmath>
#include <codims/error.hpp>
#include <limits>

#include "apps/rendering/view.hpp"

namespace codims {
namespace {

std::array<double, 3> float_margins(UniformGrid grid, Vec3 origin) {
  grid.origin = grid.origin - origin;
  const std::array<Vec3, 2> bounds = Geometry{grid}.bounds();
  std::array<double, 3> margins = {1, 1, 1};
  for (std::size_t c = 0; c < 3; ++c) {
    const double reach = std::max(std::abs(bounds[0][c]), std::abs(bounds[1][c]));
    const double grain = 2 * std::numeric_limits<float>::epsilon() * reach;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      margins[axis] = std::min(margins[axis], grain / std::abs(grid.axes[axis][c]));
    }
  }
  return margins;
}

}  // namespace

Crossings::Crossings(const Block& block, Surface& surface) : block_(block), surface_(surface) {
  const UniformGrid& grid = block.grid();
  margin_ = float_margins(grid, {});
  if (*std::max_element(margin_.begin(), margin_.end()) > 1.0 / 512) {
    surface.origin = grid.origin;
    margin_ = float_margins(grid, grid.origin);
  }
  for (double& margin : margin_) margin = std::min(margin, 0.01);
  const Gradients gradients = gradients_of(grid);
  mirrored_ = gradients.mirrored;
  for (std::size_t axis = 0; axis < 3; ++axis) downhill_[axis] = -1 * gradients.of_index[axis];
}

// The normal comes from central differences at the edge's ends. At a face of the block they are
// one-sided; where the edge lies in that face, the other block has the other side.
template <class T, std::size_t axis>
void Crossings::place_as(std::span<const std::uint32_t> xs, Index3 point, std::size_t vertex,
                         Notes& notes) const {
  const UniformGrid& grid = block_.grid();
  const Extent& extent = block_.extent();
  const Voxels& voxels = block_.voxels();
  const Index3 strides = {1, voxels.row_stride, voxels.plane_stride};
  const T* const row = reinterpret_cast<const T*>(voxels.array.data.get()) + voxels.index(point);
  const Vec3 row_start = grid.origin - surface_.origin +
                         static_cast<double>(extent.first[1] + point[1]) * grid.axes[1] +
                         static_cast<double>(extent.first[2] + point[2]) * grid.axes[2];
  for (const std::uint32_t x : xs) {
    point[0] = x;
    const T* const low = row + x;
    const auto rise_at = [](const T* from, const T* to) {
      return static_cast<double>(*to) - static_cast<double>(*from);
    };
    const double rise = rise_at(low, low + strides[axis]);
    const double per_rise = 1 / rise;
    const double exact = (surface_.source.value - static_cast<double>(*low)) * per_rise;
    if (!std::isfinite(rise) || !std::isfinite(exact)) {
      surface_.vertices[vertex++] = {{NAN}, {}};
      notes.gaps = true;
      continue;
    }
    // Vertices around a point that holds the very isovalue stay apart, or triangles would collapse.
    const double share = std::clamp(exact, margin_[axis], 1 - margin_[axis]);

    // Slopes are in units of the rise, so that their squares cannot overflow.
    const double per_span = std::abs(0.5 * per_rise);
    const T* const high = low + strides[axis];
    const double at_low = point[axis] == 0 ? 2 * rise : rise_at(low - strides[axis], high);
    const double at_high =
        point[axis] + 2 == extent.points(axis) ? 2 * rise : rise_at(low, high + strides[axis]);
    const double along_edge = ((1 - share) * at_low + share * at_high) * 0.5 * per_rise;
    // Where the differences are all zero, or not finite, the edge itself gives the direction.
    const double steepness = std::abs(along_edge) < 1e100 ? along_edge + 1e-12 : 1;
    Vec3 outward = std::copysign(1.0, rise) * steepness * downhill_[axis];
    double cells = 4;
    bool on_seam = false;
#pragma GCC unroll 2
    for (std::size_t turn = 1; turn < 3; ++turn) {
      const std::size_t across = (axis + turn) % 3;
      const std::size_t index = extent.first[across] + point[across];
      const bool at_first = index == extent.first[across];
      const bool at_last = index == extent.last[across];
      const T* const before = at_first ? low : low - strides[across];
      const T* const after = at_last ? low : low + strides[across];
      double slope = ((1 - share) * rise_at(before, after) +
                      share * rise_at(before + strides[axis], after + strides[axis])) *
                     per_span;
      if (at_first || at_last) {
        slope *= 2;
        cells /= 2;
        on_seam = on_seam || (index > 0 && index + 1 < grid.size[across]);
      }
      if (std::abs(slope) < 1e100) outward = outward + slope * downhill_[across];
    }
    const Vec3 offset = row_start + static_cast<double>(extent.first[0] + x) * grid.axes[0] +
                        share * grid.axes[axis];
    if (on_seam) {
      const auto along = [&](std::size_t a) { return extent.first[a] + point[a]; };
      const std::size_t start = (along(2) * grid.size[1] + along(1)) * grid.size[0] + along(0);
      notes.seam.push_back({vertex, 3 * start + axis, cells * outward});
    }
    surface_.vertices[vertex++] = {Surface::narrow(offset), Surface::unit(outward)};
  }
}

void Crossings::place(std::size_t axis, std::span<const std::uint32_t> xs, std::size_t y,
                      std::size_t z, std::size_t first, Notes& notes) const {
  if (xs.empty()) return;
  const auto along = visit_scalar(block_.voxels().array.type, [&]<class T>(std::type_identity<T>) {
    return std::array{&Crossings::place_as<T, 0>, &Crossings::place_as<T, 1>,
                      &Crossings::place_as<T, 2>}[axis];
  });
  (this->*along)(xs, {0, y, z}, first, notes);
}

}  // namespace codims
