// The rays of a tile advance together in rounds. In each they leap over empty space, drop out if
// they have ended or turned opaque, and take a burst of samples. Those that remain are packed
// together, so vectors stay full, and neighbours read the same voxels at about the same time.
#include "apps/rendering/ray_kernel.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/rendering/ray_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "apps/rendering/rays-inl.hpp"
#include "apps/rendering/samples-inl.hpp"
#include "apps/rendering/shading-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::HWY_NAMESPACE {

// Moves a vector of rays past the empty bricks around them. Returns whether any may leap again.
HWY_INLINE bool leap(const Scene& scene, Rays& rays, std::size_t i) {
  const Index3& bricks = scene.empty_space.bricks;
  const Floats next = rays.get(Rays::next, i);
  const Floats end = rays.get(Rays::end, i);
  Triple place = rays.position(i, hn::Min(next, end - splat(1)));
  std::array<Ints, 3> brick;
  HWY_UNROLL(3)
  for (std::size_t axis = 0; axis < 3; ++axis) {
    place[axis] -= splat(scene.block.extent().first[axis]);
    brick[axis] = hn::ShiftRight<brick_shift>(hn::ConvertTo(di, place[axis]));
  }
  const Ints index = (brick[2] * splat_int(bricks[1]) + brick[1]) * splat_int(bricks[0]) + brick[0];
  const auto* const distances = reinterpret_cast<const std::int32_t*>(scene.empty_space.distances);
  const Floats distance =
      hn::ConvertTo(df, hn::GatherOffset(di, distances, index) & splat_int(0xFF));
  const auto leaps = hn::And(hn::Gt(distance, splat(0)), hn::Lt(next, end));
  if (hn::AllFalse(df, leaps)) return false;

  // The empty cube is centred on the brick, and the ray leaves it by the nearest face ahead.
  const Floats half_side = (distance - splat(0.5)) * splat(brick_cells);
  Floats steps = end;
  HWY_UNROLL(3)
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Floats centre = (hn::ConvertTo(df, brick[axis]) + splat(0.5)) * splat(brick_cells);
    const Floats stride = rays.get(Rays::stride + axis, i);
    const Floats ahead = half_side + hn::Xor(centre - place[axis], stride & hn::SignBit(df));
    steps = hn::Min(steps, ahead / hn::Max(hn::Abs(stride), splat(1e-20)));
  }
  const Floats landing = next + hn::IfThenElseZero(leaps, hn::Max(hn::Ceil(steps), splat(1)));
  rays.set(Rays::next, i, landing);
  return !hn::AllFalse(df, hn::And(leaps, hn::Lt(landing, end)));
}

// One ray's leaps wait for each other, so the vectors take turns.
void skip_empty_space(const Scene& scene, Rays& rays) {
  std::array<std::uint16_t, Tile::pixels> leaping;
  std::size_t count = 0;
  for (std::size_t i = 0; i < rays.count; i += lanes) leaping[count++] = i;
  while (count > 0) {
    std::size_t kept = 0;
    for (std::size_t k = 0; k < count; ++k) {
      leaping[kept] = leaping[k];
      kept += leap(scene, rays, leaping[k]) ? 1 : 0;
    }
    count = kept;
  }
}

// Adds a burst's samples, front to back, to the vector of rays that took it.
template <bool lit>
void accumulate(const Burst& burst, const Shader& shader, Rays& rays, std::size_t i) {
  const Floats remaining = rays.get(Rays::end, i) - rays.get(Rays::next, i);
  Triple color = rays.get_triple(Rays::color, i);
  Floats through = rays.get(Rays::through, i);
  for (std::size_t step = 0; step < Burst::steps; ++step) {
    const std::size_t at = step * lanes;
    const Floats alpha = hn::IfThenElseZero(hn::Gt(remaining, splat(step)), burst.alpha(at));
    if (lit && hn::AllFalse(df, hn::Gt(alpha, splat(0)))) continue;
    Triple rgb = burst.rgb(at);
    if constexpr (lit) rgb = shader.shade(rgb, burst.gradient_at(at), rays, i);
    const Floats weight = through * alpha;
    through -= weight;
    color = {hn::MulAdd(weight, rgb[0], color[0]), hn::MulAdd(weight, rgb[1], color[1]),
             hn::MulAdd(weight, rgb[2], color[2])};
  }
  for (std::size_t c = 0; c < 3; ++c) rays.set(Rays::color + c, i, color[c]);
  rays.set(Rays::through, i, through);
  rays.set(Rays::next, i, rays.get(Rays::next, i) + splat(Burst::steps));
}

bool march_tile(const Scene& scene, Tile& tile) {
  Rays rays;
  aim_rays(scene, tile, rays);
  if (rays.count == 0) return false;
  for (Tile::Plane& plane : tile.color) plane.fill(0);
  tile.through.fill(1);

  const Shader shader(scene.view);
  // What a stopped ray leaves out is under half of one of the picture's 255 levels.
  const float opaque = 0.5F / 255 / shader.brightest();
  const Sampler sample = sampler_for(scene.block.voxels().array.type);
  const auto add = scene.view.lighting ? accumulate<true> : accumulate<false>;
  Burst burst;
  while (rays.count > 0) {
    if (!scene.empty_space.none_empty) skip_empty_space(scene, rays);
    retire_rays(rays, opaque, &tile);
    for (std::size_t i = 0; i < rays.count; i += lanes) {
      locate(scene, rays, i, burst);
      sample(scene, burst);
      classify(scene.transfer, burst);
      add(burst, shader, rays, i);
    }
    retire_rays(rays, opaque, &tile);
  }
  return std::any_of(tile.through.begin(), tile.through.end(), [](float t) { return t < 1; });
}

}  // namespace codims::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace codims {

HWY_EXPORT(march_tile);

bool cast_tile(const Scene& scene, Tile& tile) {
  return HWY_DYNAMIC_DISPATCH(march_tile)(scene, tile);
}

}  // namespace codims
#endif
