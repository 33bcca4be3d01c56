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

// The brick of each ray's next sample, and the sample's offset from that brick's centre.
struct BrickPlace {
  Triple brick;
  Triple offset;
};

HWY_INLINE BrickPlace find_brick(const Triple& origin, const Rays& rays, std::size_t i) {
  const Floats n = hn::Min(rays.get(Rays::next, i), rays.get(Rays::end, i) - splat(1));
  const Triple place = rays.position(i, n);
  BrickPlace found;
  HWY_UNROLL(3)
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Floats in_bricks = (place[axis] - origin[axis]) * splat(1.0 / brick_cells);
    found.brick[axis] = hn::Floor(in_bricks);
    found.offset[axis] = in_bricks - found.brick[axis] - splat(0.5);
  }
  return found;
}

// Moves a vector of rays out of the empty cubes around their bricks, by the nearest face ahead.
// Returns whether any may leap again.
HWY_INLINE bool leap(Floats distance, const Triple& offset, Rays& rays, std::size_t i) {
  const Floats next = rays.get(Rays::next, i);
  const Floats end = rays.get(Rays::end, i);
  Floats steps = end;
  HWY_UNROLL(3)
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Floats stride = rays.get(Rays::stride + axis, i);
    const Floats ahead = distance - splat(0.5) - hn::Xor(offset[axis], stride & hn::SignBit(df));
    steps = hn::Min(steps, ahead * splat(brick_cells) / hn::Max(hn::Abs(stride), splat(1e-20)));
  }
  const Mask leaps = hn::Gt(distance, splat(0));
  const Floats landing = next + hn::IfThenElseZero(leaps, hn::Max(hn::Ceil(steps), splat(1)));
  rays.set(Rays::next, i, landing);
  return !hn::AllFalse(df, hn::And(leaps, hn::Lt(landing, end)));
}

// One ray's leaps wait for each other, so all vectors that still leap take each phase together.
HWY_NOINLINE void skip_empty_space(const Scene& scene, Rays& rays) {
  const Index3& first = scene.block.extent().first;
  const Triple origin = {splat(first[0]), splat(first[1]), splat(first[2])};
  const Ints columns = splat_int(scene.empty_space.bricks[0]);
  const Ints rows = splat_int(scene.empty_space.bricks[1]);
  const std::uint8_t* const distances = scene.empty_space.distances;
  std::array<std::uint32_t, Tile::pixels / lanes> leaping;
  std::array<Triple, Tile::pixels / lanes> offsets;
  HWY_ALIGN std::array<std::uint32_t, Tile::pixels> bricks;
  std::size_t count = 0;
  for (std::size_t i = 0; i < rays.count; i += lanes) leaping[count++] = i;
  while (count > 0) {
    for (std::size_t k = 0; k < count; ++k) {
      const BrickPlace found = find_brick(origin, rays, leaping[k]);
      const auto along = [&](int axis) HWY_ATTR { return count_from(splat(0), found.brick[axis]); };
      store((along(2) * rows + along(1)) * columns + along(0), &bricks[k * lanes]);
      offsets[k] = found.offset;
    }
    HWY_UNROLL(8)
    for (std::size_t ray = 0; ray < count * lanes; ++ray) bricks[ray] = distances[bricks[ray]];
    std::size_t kept = 0;
    for (std::size_t k = 0; k < count; ++k) {
      const Ints distance = hn::Load(di, reinterpret_cast<const std::int32_t*>(&bricks[k * lanes]));
      leaping[kept] = leaping[k];
      kept += leap(hn::ConvertTo(df, distance), offsets[k], rays, leaping[k]) ? 1 : 0;
    }
    count = kept;
  }
}

// Adds a burst's samples, front to back, to the vector of rays that took it.
template <bool lit>
HWY_FLATTEN void accumulate(const TransferFunction& transfer, const Shader& shader,
                            const Burst& burst, Rays& rays, std::size_t i) {
  Floats remaining = rays.get(Rays::end, i) - rays.get(Rays::next, i);
  Triple color = rays.get_triple(Rays::color, i);
  Floats through = rays.get(Rays::through, i);
  for (std::size_t at = 0; at < Burst::size; at += lanes, remaining -= splat(1)) {
    const Material material = classify(transfer, burst, at);
    const Floats alpha = hn::IfThenElseZero(hn::Gt(remaining, splat(0)), material.alpha);
    if (lit && hn::AllFalse(df, hn::Gt(alpha, splat(0)))) continue;
    const Triple rgb =
        lit ? shader.shade(material.rgb, burst.gradient_at(at), rays, i) : material.rgb;
    const Floats weight = through * alpha;
    through -= weight;
    color = {hn::MulAdd(weight, rgb[0], color[0]), hn::MulAdd(weight, rgb[1], color[1]),
             hn::MulAdd(weight, rgb[2], color[2])};
  }
  for (std::size_t c = 0; c < 3; ++c) rays.set(Rays::color + c, i, color[c]);
  rays.set(Rays::through, i, through);
  // What a stopped ray leaves out is under half of one of the picture's 255 levels.
  const Mask opaque = hn::Lt(through * splat(shader.brightest()), splat(0.5 / 255));
  const Floats next = rays.get(Rays::next, i) + splat(Burst::steps);
  rays.set(Rays::next, i, hn::IfThenElse(opaque, rays.get(Rays::end, i), next));
}

// Red holds the greatest value of a ray that lets nothing through.
HWY_FLATTEN void keep_greatest(const Burst& burst, Rays& rays, std::size_t i) {
  const Floats none = splat(-HUGE_VALF);
  Floats greatest =
      hn::IfThenElse(hn::Lt(rays.get(Rays::through, i), splat(1)), rays.get(Rays::color, i), none);
  for (std::size_t at = 0; at < Burst::size; at += lanes) {
    const Floats value = hn::Load(df, &burst.value[at]);
    greatest = hn::IfThenElse(hn::Gt(value, greatest), value, greatest);
  }
  rays.set(Rays::color, i, greatest);
  rays.set(Rays::through, i, hn::IfThenZeroElse(hn::Gt(greatest, none), splat(1)));
  rays.set(Rays::next, i, rays.get(Rays::next, i) + splat(Burst::steps));
}

// The rays of a tile run nearly side by side, so one tells how far in memory all will move.
std::ptrdiff_t look_ahead(const Voxels& voxels, const Rays& rays) {
  const auto along = [&](std::size_t axis) {
    return static_cast<std::size_t>(std::lrint(Burst::steps * rays.fields[Rays::stride + axis][0]));
  };
  return static_cast<std::ptrdiff_t>(voxels.index({along(0), along(1), along(2)}) - voxels.start);
}

bool march_tile(const Scene& scene, const RayLimits* limits, Tile& tile) {
  Rays rays;
  aim_rays(scene, limits, tile, rays);
  if (rays.count == 0) return false;
  for (Tile::Plane& plane : tile.color) plane.fill(0);
  tile.through.fill(1);

  const bool nearest = scene.settings.nearest == true;
  const Shader shader(scene.view, scene.view.lighting.soft_gradient * scene.settings.step.value() *
                                      (nearest ? 1 : scene.transfer.rescaling().factor));
  const Sampler sample = sampler_for(scene.block);
  const std::ptrdiff_t ahead = look_ahead(scene.block.voxels(), rays);
  const auto add = scene.view.lit ? accumulate<true> : accumulate<false>;
  const Lattice lattice(scene.block);
  Burst burst;
  while (rays.count > 0) {
    if (!scene.empty_space.none_empty) skip_empty_space(scene, rays);
    retire_rays(rays, &tile);
    for (std::size_t i = 0; i < rays.count; i += lanes) {
      locate(lattice, rays, i, burst);
      sample(scene, ahead, burst);
      if (nearest) pick_nearest(burst);
      if (scene.settings.maximum) {
        keep_greatest(burst, rays, i);
      } else {
        find_bins(scene.transfer, burst);
        add(scene.transfer, shader, burst, rays, i);
      }
    }
  }
  Floats least = splat(1);
  for (std::size_t i = 0; i < Tile::pixels; i += lanes) {
    least = hn::Min(least, hn::LoadU(df, &tile.through[i]));
  }
  return !hn::AllTrue(df, hn::Eq(least, splat(1)));
}

void light_points(const FrameView& view, const SurfacePoints& points, Tile& tile) {
  const Shader shader(view, 0);
  for (std::size_t i = 0; i < Tile::pixels; i += lanes) {
    const auto load = [i](const std::array<Tile::Plane, 3>& planes) HWY_ATTR {
      return Triple{hn::LoadU(df, &planes[0][i]), hn::LoadU(df, &planes[1][i]),
                    hn::LoadU(df, &planes[2][i])};
    };
    const Triple rgb = shader.shade(load(points.colors), load(points.normals),
                                    [&]() HWY_ATTR { return load(points.sights); });
    const Floats alpha = hn::LoadU(df, &points.alpha[i]);
    for (std::size_t c = 0; c < 3; ++c) hn::StoreU(alpha * rgb[c], df, &tile.color[c][i]);
    hn::StoreU(splat(1) - alpha, df, &tile.through[i]);
  }
}

}  // namespace codims::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace codims {

HWY_EXPORT(march_tile);
HWY_EXPORT(light_points);

bool cast_tile(const Scene& scene, const RayLimits* limits, Tile& tile) {
  return HWY_DYNAMIC_DISPATCH(march_tile)(scene, limits, tile);
}

void shade_points(const FrameView& view, const SurfacePoints& points, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(light_points)(view, points, tile);
}

}  // namespace codims
#endif
