#pragma once

#include <codims/block.hpp>
#include <span>
#include <vector>

#include "apps/rendering/bricks.hpp"
#include "apps/rendering/view.hpp"

namespace codims {

struct SurfaceScene {
  const Block& block;
  const EmptySpace& empty_space;  // around the surfaces' values
  std::span<const ShadedSurface> surfaces;
};

struct SurfaceHit {
  double depth;
  Vec3 normal;  // the gradient in index space, at about unit length
  const ShadedSurface* surface;
};

// Replaces `hits` with the places, in order, at which a ray in index space crosses a surface within
// the block and between two depths, up to where nothing more could show. It solves the trilinear
// interpolant in each cell, so the answer depends neither on the step nor on the cut into blocks.
void find_hits(const SurfaceScene& scene, const Ray& ray, double near, double far,
               std::vector<SurfaceHit>& hits);

}  // namespace codims
