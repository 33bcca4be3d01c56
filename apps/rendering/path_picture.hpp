#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "apps/rendering/path_set.hpp"
#include "apps/rendering/ray_kernel.hpp"

namespace codims {

// Paths as opaque tubes. Rays end at their depth, and their colours go behind the volume's.
struct PathPicture {
  // Null if no tube shows in the tile.
  const Depths* depths_in(const Tile& tile) const {
    return depths[tile.row * columns + tile.column].get();
  }

  std::size_t columns;
  std::vector<std::unique_ptr<Depths>> depths;  // for every tile, by rows
  PartialImage::Layer colors;
};

// Uses all threads.
PathPicture draw_tubes(const PathSet& paths, const PathStyle& style, const FrameView& view,
                       const UniformGrid& grid, const std::function<void()>& check_cancelled);

}  // namespace codims
