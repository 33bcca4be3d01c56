#include <algorithm>
#include <codims/block.hpp>

namespace codims {
namespace {

std::size_t cell_count(const Extent& extent) {
  return (extent.points(0) - 1) * (extent.points(1) - 1) * (extent.points(2) - 1);
}

Extent whole_extent(Index3 size) { return {{}, {size[0] - 1, size[1] - 1, size[2] - 1}}; }

struct Halving {
  std::size_t axis;
  std::size_t plane;
  std::size_t blocks_below;
};

// Across the longest axis, or among equals the one along which values lie furthest apart.
Halving halve(const Extent& extent, std::size_t count) {
  std::size_t axis = 2;
  for (const std::size_t other : {1, 0}) {
    if (extent.points(other) > extent.points(axis)) axis = other;
  }
  const std::size_t layers = extent.points(axis) - 1;
  const std::size_t layers_below =
      std::clamp<std::size_t>((layers * (count / 2) + count / 2) / count, 1, layers - 1);
  // Neither side may get more blocks than it has cells.
  const std::size_t cells_below = cell_count(extent) / layers * layers_below;
  const std::size_t cells_above = cell_count(extent) - cells_below;
  return {axis, extent.first[axis] + layers_below,
          std::clamp(count / 2, count - std::min(count, cells_above), cells_below)};
}

// Calls `pass(halving, is_above, blocks_on_the_other_side)` on the way down to a block.
template <class Pass>
Extent descend(Index3 size, std::size_t count, std::size_t id, Pass pass) {
  Extent extent = whole_extent(size);
  while (count > 1) {
    const Halving halving = halve(extent, count);
    const bool above = id >= halving.blocks_below;
    const std::size_t others = above ? halving.blocks_below : count - halving.blocks_below;
    pass(halving, above, others);
    (above ? extent.first : extent.last)[halving.axis] = halving.plane;
    if (above) id -= others;
    count -= others;
  }
  return extent;
}

}  // namespace

Cut::Cut(Index3 size, std::size_t wanted_count)
    : size_(size), count_(std::min(wanted_count, cell_count(whole_extent(size)))) {}

Extent Cut::extent(std::size_t id) const {
  return descend(size_, count_, id, [](const Halving&, bool, std::size_t) {});
}

std::size_t Cut::depth_rank(std::size_t id, Vec3 eye) const {
  std::size_t rank = 0;
  descend(size_, count_, id, [&](const Halving& halving, bool above, std::size_t others) {
    if (above != (eye[halving.axis] >= static_cast<double>(halving.plane))) rank += others;
  });
  return rank;
}

UniformGrid subgrid(const UniformGrid& grid, const Extent& extent) {
  UniformGrid part = grid;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    part.size[axis] = extent.points(axis);
    part.origin = part.origin + static_cast<double>(extent.first[axis]) * grid.axes[axis];
  }
  return part;
}

}  // namespace codims
