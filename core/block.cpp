#include <fmt/core.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <codims/block.hpp>
#include <codims/bytes.hpp>
#include <cstring>

namespace codims {
namespace {

constexpr std::uint32_t block_version = 2;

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

Block::Block(std::shared_ptr<const Volume> volume, const UniformGrid& grid, std::size_t count,
             std::size_t id, Voxels voxels)
    : volume_(std::move(volume)),
      grid_(grid),
      cut_(grid.size, count),
      id_(id),
      extent_(cut_.extent(id)),
      voxels_(std::move(voxels)) {}

Block::Block(std::shared_ptr<const Volume> volume, const UniformGrid& grid, std::size_t count,
             std::size_t id, DeferredVoxels voxels)
    : Block(std::move(volume), grid, count, id, Voxels()) {
  deferred_ = std::move(voxels);
  has_voxels_ = false;
}

void Block::fetch() const {
  const std::lock_guard lock(fetch_mutex_);
  if (has_voxels_) return;
  voxels_ = tbb::this_task_arena::isolate(deferred_->fetch);
  has_voxels_ = true;
}

std::shared_ptr<const void> Block::derived(
    const std::string& key, const std::function<std::shared_ptr<const void>()>& make) const {
  const std::lock_guard lock(derived_mutex_);
  if (!derived_ || key != derived_key_) {
    // Otherwise this thread could, while it waits within `make`, take a task that needs the lock.
    derived_ = tbb::this_task_arena::isolate(make);
    derived_key_ = key;
  }
  return derived_;
}

std::string Block::describe(std::int64_t /*part*/) const {
  return fmt::format("block of {}x{}x{} {}", extent_.points(0), extent_.points(1),
                     extent_.points(2), scalar_name(scalar_type()));
}

std::string Block::encode() const {
  ByteWriter out(block_version);
  out.put_text(volume_->assumed_field);
  out.put(volume_->doubled);
  out.put(volume_->summary(), grid_, cut_.count(), id_, scalar_type());
  for (std::size_t z = 0; z < extent_.points(2); ++z) {
    for (std::size_t y = 0; y < extent_.points(1); ++y) {
      out.put_bytes(voxels().address({0, y, z}), extent_.points(0) * scalar_size(scalar_type()));
    }
  }
  return out.finish();
}

std::shared_ptr<const Block> Block::decode(std::string_view bytes) {
  ByteReader in(bytes, handle_name, block_version);
  auto volume = std::make_shared<Volume>();
  volume->assumed_field = in.get_text();
  for (bool& doubled : volume->doubled) doubled = in.get<std::uint8_t>() != 0;
  volume->summary = [summary = in.get<VolumeSummary>()] { return summary; };
  const auto grid = in.get<UniformGrid>();
  const auto count = in.get<std::size_t>();
  const auto id = in.get<std::size_t>();
  const auto type = in.get<ScalarType>();
  // The bound keeps the product of the sizes from overflowing.
  for (const std::size_t points : grid.size) in.require(points >= 2 && points <= (1U << 21));
  const Cut cut(grid.size, count);
  in.require(count <= Cut::max_count && id < cut.count() && type <= ScalarType::float64);

  const Index3 size = subgrid(grid, cut.extent(id)).size;
  const std::size_t points = size[0] * size[1] * size[2];
  const std::string_view values = in.get_bytes(points, scalar_size(type));
  in.finish();
  const std::shared_ptr<std::byte> copy = allocate(points, scalar_size(type));
  std::memcpy(copy.get(), values.data(), values.size());
  return std::make_shared<Block>(volume, grid, count, id,
                                 Voxels::whole({type, 1, points, copy}, size));
}

}  // namespace codims
