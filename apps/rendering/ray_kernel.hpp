#pragma once

#include <codims/block.hpp>

#include "apps/rendering/bricks.hpp"
#include "apps/rendering/partial_image.hpp"
#include "apps/rendering/transfer_function.hpp"
#include "apps/rendering/view.hpp"

namespace codims {

struct Scene {
  const Block& block;
  const EmptySpace& empty_space;
  const TransferFunction& transfer;
  const FrameView& view;
};

// Casts the rays of the tile at `tile.column` and `tile.row` through the block. Returns false if
// the block shows nothing there.
bool cast_tile(const Scene& scene, Tile& tile);

}  // namespace codims
