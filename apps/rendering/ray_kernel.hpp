#pragma once

#include <cmath>
#include <codims/block.hpp>

#include "apps/rendering/bricks.hpp"
#include "apps/rendering/partial_image.hpp"
#include "apps/rendering/transfer_function.hpp"
#include "apps/rendering/view.hpp"

namespace codims {

// For each pixel of a tile, by rows, a number of steps from the eye.
using Depths = std::array<double, Tile::pixels>;

// Only the samples from `near` up to, but not including, `far` count.
struct RayLimits {
  Depths near;
  Depths far;
};

struct Scene {
  const Block& block;
  const EmptySpace& empty_space;
  const TransferFunction& transfer;
  const FrameView& view;
  const VisSettings& settings;
};

// Casts the rays of the tile at `tile.column` and `tile.row` through the block. Returns false if
// the block shows nothing there. `limits` may be null. For a projection of the maximum, a pixel
// with a sample lets nothing through, and its red is the greatest rescaled value.
bool cast_tile(const Scene& scene, const RayLimits* limits, Tile& tile);

// At most one point of a surface for each pixel of a tile. Vectors are in the camera's space.
struct SurfacePoints {
  SurfacePoints() { depth.fill(HUGE_VAL); }

  void set(std::size_t pixel, Vec3 rgb, double opacity, Vec3 normal, Vec3 sight) {
    alpha[pixel] = static_cast<float>(opacity);
    for (std::size_t c = 0; c < 3; ++c) {
      colors[c][pixel] = static_cast<float>(rgb[c]);
      normals[c][pixel] = static_cast<float>(normal[c]);
      sights[c][pixel] = static_cast<float>(sight[c]);
    }
  }

  Depths depth;
  Tile::Plane alpha = {};
  std::array<Tile::Plane, 3> colors = {};
  std::array<Tile::Plane, 3> normals = {};
  std::array<Tile::Plane, 3> sights = {};
};

// Fills the tile's planes with the lit points.
void shade_points(const FrameView& view, const SurfacePoints& points, Tile& tile);

}  // namespace codims
