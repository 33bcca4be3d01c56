#include "apps/rendering/surface_hits.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

namespace codims {
namespace {

using CellCorners = std::array<double, 8>;  // x varies fastest
using Triplet = std::array<double, 3>;

// The coefficients, from the constant one up.
template <std::size_t count>
using Polynomial = std::array<double, count>;

// From `a` to `b` by a share that is `start + pace * t`.
template <std::size_t count>
Polynomial<count + 1> blend_along(const Polynomial<count>& a, const Polynomial<count>& b,
                                  double start, double pace) {
  Polynomial<count + 1> result = {};
  for (std::size_t i = 0; i < count; ++i) {
    result[i] += a[i] + (b[i] - a[i]) * start;
    result[i + 1] = (b[i] - a[i]) * pace;
  }
  return result;
}

Polynomial<4> interpolant_along(const CellCorners& c, const Triplet& start, const Triplet& pace) {
  const auto edge = [&](std::size_t i) {
    return blend_along<1>({c[i]}, {c[i + 1]}, start[0], pace[0]);
  };
  return blend_along(blend_along(edge(0), edge(2), start[1], pace[1]),
                     blend_along(edge(4), edge(6), start[1], pace[1]), start[2], pace[2]);
}

Vec3 gradient_within(const CellCorners& corners, const Triplet& place) {
  return {interpolant_along(corners, place, {1, 0, 0})[1],
          interpolant_along(corners, place, {0, 1, 0})[1],
          interpolant_along(corners, place, {0, 0, 1})[1]};
}

// Calls `found(t)` for each t from 0 to 1 at which the cubic changes sign, in order.
template <class Found>
void find_sign_changes(const Polynomial<4>& f, Found found) {
  const auto at = [&](double t) { return ((f[3] * t + f[2]) * t + f[1]) * t + f[0]; };
  // Between its turning points it has at most one root. This form of them loses no digits.
  Triplet ends = {1, 1, 1};
  if (const double square = f[2] * f[2] - 3 * f[3] * f[1]; square > 0) {
    const double q = -(f[2] + std::copysign(std::sqrt(square), f[2]));
    const auto inner = [](double t) { return t > 0 && t < 1 ? t : 1; };
    std::tie(ends[0], ends[1]) = std::minmax({inner(q / (3 * f[3])), inner(f[1] / q)});
  }
  double from = 0;
  for (const double to : ends) {
    double low = std::exchange(from, to);
    double high = to;
    const bool below = at(low) < 0;
    if (below == (at(high) < 0)) continue;
    constexpr int halvings = 10;
    for (int i = 0; i < halvings; ++i) {
      const double middle = (low + high) / 2;
      const bool short_of_root = below == (at(middle) < 0);
      low = short_of_root ? middle : low;
      high = short_of_root ? high : middle;
    }
    found(low + (high - low) * at(low) / (at(low) - at(high)));
  }
}

// Scales the corners' distances from the value, which must lie in their range, to at most 1.
CellCorners centred_on(double value, CellCorners corners, ValueRange range) {
  const double shrink = 1 / std::max(value - range.min, range.max - value);
  // A corner at the very value counts as above it, by enough that the cells on both sides of a
  // face agree on which of them holds a surface that lies in it.
  for (double& corner : corners) corner = corner == value ? 1e-5 : (corner - value) * shrink;
  return corners;
}

// The piece of a ray within one cell.
struct Chord {
  Triplet start;  // from the cell's first corner
  Triplet span;
  double depth;
  double length;
};

void add_hits(const ShadedSurface& surface, const CellCorners& corners, const Chord& chord,
              std::vector<SurfaceHit>& hits) {
  // Beside NaN or an infinity, the cubic is NaN, which has no change of sign.
  find_sign_changes(interpolant_along(corners, chord.start, chord.span), [&](double t) {
    Triplet place;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      place[axis] = chord.start[axis] + t * chord.span[axis];
    }
    hits.push_back({chord.depth + t * chord.length, gradient_within(corners, place), &surface});
  });
}

ValueRange range_of(const CellCorners& c) {
  const auto fold = [&](auto pick) {
    return pick(pick(pick(c[0], c[4]), pick(c[1], c[5])), pick(pick(c[2], c[6]), pick(c[3], c[7])));
  };
  return {fold([](double a, double b) { return a < b ? a : b; }),
          fold([](double a, double b) { return a > b ? a : b; })};
}

// A ray in the index space of a block.
struct BlockRay {
  BlockRay(const Block& block, const Ray& ray, double from, double to) : near(from), far(to) {
    const Extent& extent = block.extent();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto cells = static_cast<double>(extent.points(axis) - 1);
      origin[axis] = ray.origin[axis] - static_cast<double>(extent.first[axis]);
      last_cell[axis] = cells - 1;
      stride[axis] = std::abs(ray.stride[axis]) < 1e-12 ? 0 : ray.stride[axis];
      pace[axis] = 1 / stride[axis];
      if (stride[axis] != 0) {
        near = std::max(near, depth_at(axis, stride[axis] > 0 ? 0 : cells));
        far = std::min(far, depth_at(axis, stride[axis] > 0 ? cells : 0));
        continue;
      }
      // A ray within the face between two blocks belongs to the later one.
      const bool ends_volume = extent.last[axis] + 1 == block.grid().size[axis];
      if (origin[axis] < 0 || origin[axis] > cells || (origin[axis] == cells && !ends_volume)) {
        far = 0;
      }
    }
  }

  double depth_at(std::size_t axis, double plane) const {
    return (plane - origin[axis]) * pace[axis];
  }

  std::array<std::int64_t, 3> cell_at(double depth) const {
    std::array<std::int64_t, 3> cell;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      cell[axis] = static_cast<std::int64_t>(
          std::min(std::max(origin[axis] + depth * stride[axis], 0.0), last_cell[axis]));
    }
    return cell;
  }

  // Where it leaves the cube of `side` cells from `corner` that `reach` more cells surround.
  double leaves(const std::array<std::int64_t, 3>& corner, std::int64_t side,
                std::int64_t reach) const {
    double depth = far;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::int64_t plane = corner[axis] + (stride[axis] >= 0 ? side + reach : -reach);
      if (stride[axis] != 0) depth = std::min(depth, depth_at(axis, static_cast<double>(plane)));
    }
    return depth;
  }

  Chord chord(const std::array<std::int64_t, 3>& cell, double from, double to) const {
    Chord chord = {.depth = from, .length = to - from};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      chord.start[axis] = origin[axis] + from * stride[axis] - static_cast<double>(cell[axis]);
      chord.span[axis] = chord.length * stride[axis];
    }
    return chord;
  }

  Triplet origin;
  Triplet stride;
  Triplet pace;
  Triplet last_cell;
  double near;
  double far;
};

template <class T>
CellCorners corners_of(const Voxels& voxels, const std::array<std::int64_t, 3>& cell) {
  const T* const first = reinterpret_cast<const T*>(voxels.array.data.get()) +
                         voxels.index(std::bit_cast<Index3>(cell));
  CellCorners corners;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const std::size_t offset = i % 2 + i / 2 % 2 * voxels.row_stride + i / 4 * voxels.plane_stride;
    corners[i] = static_cast<double>(first[offset]);
  }
  return corners;
}

std::int64_t clearance_at(const EmptySpace& space, const std::array<std::int64_t, 3>& cell) {
  const Index3 at = std::bit_cast<Index3>(cell);
  const std::size_t row = at[2] / brick_cells * space.bricks[1] + at[1] / brick_cells;
  return space.none_empty ? 0 : space.distances[row * space.bricks[0] + at[0] / brick_cells];
}

template <class T>
void walk_cells(const SurfaceScene& scene, const BlockRay& own, std::vector<SurfaceHit>& hits) {
  const Voxels& voxels = scene.block.voxels();
  // Past a face by this much, the next cell is not in doubt.
  const double nudge = 1e-7 + 1e-14 * own.far;
  double through = 1;
  for (double depth = own.near; depth < own.far;) {
    const std::array<std::int64_t, 3> cell = own.cell_at(depth + nudge);
    if (const std::int64_t clearance = clearance_at(scene.empty_space, cell); clearance > 0) {
      constexpr std::int64_t side = brick_cells;
      const std::array brick = {cell[0] & -side, cell[1] & -side, cell[2] & -side};
      depth = std::max(depth + nudge, own.leaves(brick, side, (clearance - 1) * side));
      continue;
    }
    const double exit = std::max(depth + nudge, own.leaves(cell, 1, 0));
    const std::size_t known = hits.size();
    const CellCorners corners = corners_of<T>(voxels, cell);
    const ValueRange range = range_of(corners);
    for (const ShadedSurface& surface : scene.surfaces) {
      if (range.min < surface.value && surface.value <= range.max && surface.opacity > 0) {
        add_hits(surface, centred_on(surface.value, corners, range), own.chord(cell, depth, exit),
                 hits);
      }
    }
    depth = exit;
    if (hits.size() > known + 1) {
      std::sort(hits.begin() + static_cast<std::ptrdiff_t>(known), hits.end(),
                [](const SurfaceHit& a, const SurfaceHit& b) {
                  return std::tie(a.depth, a.surface) < std::tie(b.depth, b.surface);
                });
    }
    for (std::size_t i = known; i < hits.size(); ++i) {
      through *= 1 - hits[i].surface->opacity;
      if (through < 1e-3) return hits.resize(i + 1);
    }
  }
}

}  // namespace

void find_hits(const SurfaceScene& scene, const Ray& ray, double near, double far,
               std::vector<SurfaceHit>& hits) {
  hits.clear();
  visit_scalar(scene.block.scalar_type(), []<class T>(std::type_identity<T>) {
    return &walk_cells<T>;
  })(scene, {scene.block, ray, near, far}, hits);
}

}  // namespace codims
