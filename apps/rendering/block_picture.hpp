#pragma once

#include <codims/block.hpp>
#include <functional>
#include <memory>
#include <optional>

#include "apps/rendering/path_picture.hpp"
#include "apps/rendering/ray_kernel.hpp"

namespace codims {

// What a visSpec comes to for the blocks of a snapshot.
struct Look {
  Look(const VisSpec& spec, const Block& block);

  std::shared_ptr<const Object> spec;
  std::shared_ptr<const Volume> volume;
  UniformGrid grid;
  ScalarType type;

  VisSettings settings;                      // complete
  std::optional<TransferFunction> transfer;  // unless only surfaces show
  Visibility in_volume;
  Visibility on_surfaces;
};

// The block's volume and surfaces, as far as they are not clipped or behind `tubes`, which may be
// null. Uses all threads, and fetches no values that cannot show.
PartialImage::Layer draw_block(const Block& block, const Look& look, const FrameView& view,
                               const PathPicture* tubes,
                               const std::function<void()>& check_cancelled);

}  // namespace codims
