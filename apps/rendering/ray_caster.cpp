#include "apps/rendering/ray_caster.hpp"

#include <tbb/task_arena.h>

#include <codims/error.hpp>

#include "apps/rendering/appearance.hpp"

namespace codims {

std::shared_ptr<const Look> RayCaster::look_for(const Block& block, const VisSpec& spec) {
  const std::lock_guard lock(mutex_);
  if (!latest_ || latest_->spec.get() != &spec || latest_->volume != block.volume() ||
      latest_->grid != block.grid() || latest_->type != block.scalar_type()) {
    // Reading a summary may use all threads, and this one must not take a task that needs the lock.
    latest_ = tbb::this_task_arena::isolate([&] { return std::make_shared<Look>(spec, block); });
  }
  return latest_;
}

std::shared_ptr<const PathPicture> RayCaster::picture_of(const PathSet& paths,
                                                         const std::shared_ptr<const Look>& look,
                                                         std::int64_t frame,
                                                         const FrameView& view) {
  if (look->settings.maximum) {
    throw Error(ErrorKind::query, "a projection of the maximum has no depth to draw paths at",
                "leave out the paths, or mode=\"maximum\"");
  }
  const std::lock_guard lock(mutex_);
  if (drawn_.look != look || drawn_.paths.get() != &paths || drawn_.frame != frame) {
    drawn_ = {look, paths.shared_from_this(), frame, tbb::this_task_arena::isolate([&] {
                return std::make_shared<PathPicture>(
                    draw_tubes(paths, look->settings.paths.value_or(PathStyle()), view, look->grid,
                               check_cancelled_));
              })};
  }
  return drawn_.picture;
}

std::shared_ptr<const PartialImage> RayCaster::cast(const Block& block, const VisSpec& spec,
                                                    std::int64_t frame, const PathSet* paths) {
  using Blend = PartialImage::Canvas::Blend;
  const std::shared_ptr<const Look> look = look_for(block, spec);
  const FrameView view = make_view(look->settings, frame, block.grid());
  auto partial = std::make_shared<PartialImage>(
      PartialImage::Canvas{spec.width, spec.height, spec.background, block.cut().count(),
                           spec.maximum ? Blend::maximum : Blend::over});
  const auto tubes = paths == nullptr ? nullptr : picture_of(*paths, look, frame, view);
  if (tubes) partial->backdrop = tubes->colors;
  partial->layers[block.cut().depth_rank(block.id(), view.viewpoint())] =
      draw_block(block, *look, view, tubes.get(), check_cancelled_);
  return partial;
}

}  // namespace codims
