#pragma once

#include <array>
#include <codims/block.hpp>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "apps/rendering/vis_spec.hpp"

namespace codims {

inline double dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

// Its points lie at origin + depth * stride, where depth counts steps from the eye.
struct Ray {
  Vec3 origin;
  Vec3 stride;
};

// One frame's camera and lights, set against one snapshot's grid. The camera's space has the axes
// right, up and forward, and its unit is a step.
struct FrameView {
  // The points in index space whose product with the normal is at most the bound.
  struct HalfSpace {
    Vec3 normal;
    double bound;
  };

  // The ray through the centre of a pixel, in the camera's space.
  Ray sight(std::size_t x, std::size_t y) const;
  Ray to_index_space(const Ray& sight) const;
  Vec3 from_world(Vec3 point) const;

  // From here, in index space, blocks hide each other as they do in the picture.
  Vec3 viewpoint() const { return orthographic ? eye - 1e100 * forward : eye; }

  std::size_t width;
  std::size_t height;
  bool orthographic;
  double pixel;  // the side of a pixel; in perspective, at a distance of 1

  // In the grid's index space. The last three are one step long in the world.
  Vec3 eye;
  Vec3 forward;
  Vec3 right;
  Vec3 up;
  std::array<Vec3, 3> to_camera;  // rows that take an index-space offset there
  std::vector<HalfSpace> kept = {};

  // In the world.
  Vec3 position;
  std::array<Vec3, 3> axes;
  double step_length;

  bool lit;                // whether the volume is; surfaces and paths always are
  Lighting lighting = {};  // with unit vectors in the camera's space
};

// The length of the shortest axis, which is the unit of steps and opacities.
double smallest_spacing(const UniformGrid& grid);

// For each axis, the gradient in the world of a point's index, in units of the smallest spacing.
struct Gradients {
  std::array<Vec3, 3> of_index;
  bool mirrored;  // the axes are left-handed
};
Gradients gradients_of(const UniformGrid& grid);

// The settings must be complete.
FrameView make_view(const VisSettings& settings, std::int64_t frame, const UniformGrid& grid);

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
