#pragma once

#include <array>
#include <codims/block.hpp>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "apps/rendering/vis_spec.hpp"

namespace codims {

// One frame's camera and lights, set against one snapshot's grid.
struct FrameView {
  std::size_t width;
  std::size_t height;
  double pixel;  // the side of a pixel, at a distance of 1

  // In the grid's index space. The last three are one step long in the world.
  Vec3 eye;
  Vec3 forward;
  Vec3 right;
  Vec3 up;

  // Unit vectors here are in the camera's space: right, up and forward. A ray through the point
  // (u, v) of the picture's plane runs along (u, v, 1).
  std::optional<Lighting> lighting;
  std::array<Vec3, 3> to_camera;  // rows that take an index-space offset there, in steps
};

// The length of the shortest axis, which is the unit of steps and opacities.
double smallest_spacing(const UniformGrid& grid);

// For each axis, the gradient in the world of a point's index, in units of the smallest spacing.
struct Gradients {
  std::array<Vec3, 3> of_index;
  bool mirrored;  // the axes are left-handed
};
Gradients gradients_of(const UniformGrid& grid);

// Asks for the volume's summary only if the visSpec leaves the camera open.
FrameView make_view(const VisSpec& spec, std::int64_t frame, double step, const Block& block);

// The pixels from `left` and `top` up to, but not including, `right` and `bottom`.
struct PixelBox {
  std::size_t left;
  std::size_t top;
  std::size_t right;
  std::size_t bottom;
};

// Holds every pixel whose ray has a sample in the extent.
PixelBox footprint(const FrameView& view, const Extent& extent);

}  // namespace codims
