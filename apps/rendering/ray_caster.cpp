#include "apps/rendering/ray_caster.hpp"

#include <tbb/blocked_range2d.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <codims/bytes.hpp>

#include "apps/rendering/appearance.hpp"
#include "apps/rendering/ray_kernel.hpp"

namespace codims {

// The transfer function of a visSpec for the blocks of a snapshot.
struct RayCaster::Look {
  std::shared_ptr<const Object> spec;
  std::shared_ptr<const Volume> volume;
  UniformGrid grid;
  ScalarType type;
  double step;
  TransferFunction transfer;
};

namespace {

// The kernel numbers the points of a plane, and the bricks of a block, in 32 bits.
void check_size(const Block& block) {
  const Extent& extent = block.extent();
  std::size_t bricks = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) bricks *= extent.points(axis) / brick_cells + 1;
  if (block.voxels().plane_stride > UINT32_MAX) {
    throw Error(ErrorKind::resource, "a slice of the volume has more than 2^32 voxels");
  }
  if (bricks > INT32_MAX) {
    throw Error(ErrorKind::resource, "a block has more than 2^37 voxels", "ask for more blocks");
  }
}

bool may_show(const DeferredVoxels& voxels, const TransferFunction& transfer) {
  if (!voxels.range) return false;
  const float min = transfer.rescaling()(voxels.range->front());
  const float max = transfer.rescaling()(voxels.range->back());
  return std::any_of(transfer.visible().begin(), transfer.visible().end(),
                     [&](const auto& span) { return max >= span.min && min <= span.max; });
}

// It depends only on which values are visible, so it outlasts changes of camera and colour.
std::shared_ptr<const EmptySpace> empty_space_of(const Block& block,
                                                 const TransferFunction& transfer) {
  ByteWriter key(1);
  key.put_text("empty space");
  key.put(transfer.rescaling());
  for (const TransferFunction::Span& span : transfer.visible()) key.put(span);
  return std::static_pointer_cast<const EmptySpace>(block.derived(key.finish(), [&] {
    return std::make_shared<const EmptySpace>(find_empty_space(block, transfer));
  }));
}

PartialImage::Layer cast_tiles(const Scene& scene, const PixelBox& box,
                               const std::function<void()>& check_cancelled) {
  using Tiles = tbb::blocked_range2d<std::uint32_t>;
  const Tiles all(box.top / Tile::side, Tile::needed_for(box.bottom), box.left / Tile::side,
                  Tile::needed_for(box.right));
  PartialImage::Layer layer;
  layer.tiles.resize(all.rows().size() * all.cols().size());
  tbb::parallel_for(all, [&](const Tiles& part) {
    Tile tile;
    for (tile.row = part.rows().begin(); tile.row < part.rows().end(); ++tile.row) {
      for (tile.column = part.cols().begin(); tile.column < part.cols().end(); ++tile.column) {
        check_cancelled();
        if (!cast_tile(scene, tile)) continue;
        layer.tiles[(tile.row - all.rows().begin()) * all.cols().size() + tile.column -
                    all.cols().begin()] = std::make_shared<const Tile>(tile);
      }
    }
  });
  std::erase(layer.tiles, nullptr);
  return layer;
}

}  // namespace

std::shared_ptr<const RayCaster::Look> RayCaster::look_for(const Block& block,
                                                           const VisSpec& spec) {
  const ScalarType type = block.scalar_type();
  const std::lock_guard lock(mutex_);
  if (!latest_ || latest_->spec.get() != &spec || latest_->volume != block.volume() ||
      latest_->grid != block.grid() || latest_->type != type) {
    // Reading a summary may use all threads, and this one must not take a task that needs the lock.
    tbb::this_task_arena::isolate([&] {
      const Appearance appearance = appearance_of(spec, block);
      latest_ = std::make_shared<Look>(Look{spec.shared_from_this(),
                                            block.volume(),
                                            block.grid(),
                                            type,
                                            appearance.step,
                                            {appearance, type}});
    });
  }
  return latest_;
}

std::shared_ptr<const PartialImage> RayCaster::cast(const Block& block, const VisSpec& spec,
                                                    std::int64_t frame) {
  const std::shared_ptr<const Look> look = look_for(block, spec);
  const FrameView view = make_view(spec, frame, look->step, block);
  auto partial = std::make_shared<PartialImage>(
      PartialImage::Canvas{spec.width, spec.height, spec.background, block.cut().count()});
  PartialImage::Layer& layer = partial->layers[block.cut().depth_rank(block.id(), view.eye)];

  const PixelBox box = footprint(view, block.extent());
  if (box.left == box.right || box.top == box.bottom) return partial;
  if (block.deferred() && !may_show(*block.deferred(), look->transfer)) return partial;
  check_size(block);
  const std::shared_ptr<const EmptySpace> empty_space = empty_space_of(block, look->transfer);
  if (empty_space->all_empty) return partial;
  layer = cast_tiles({block, *empty_space, look->transfer, view}, box, check_cancelled_);
  return partial;
}

}  // namespace codims
