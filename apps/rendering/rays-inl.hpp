// Part of ray_kernel.cpp, which includes it once for each Highway target.
#if defined(CODIMS_RAYS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_RAYS_INL
#undef CODIMS_RAYS_INL
#else
#define CODIMS_RAYS_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>
#include <cmath>

#include "apps/rendering/lanes-inl.hpp"
#include "apps/rendering/ray_kernel.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::HWY_NAMESPACE {

// Sample n of a ray lies at start + n * stride in the index space of the whole volume. No block
// enters into that sum, so all blocks round it alike, and each sample falls in exactly one.
//
// Samples from `next` up to `end` are in the block. The lanes that fill the last vector hold a
// ray that has ended, so the position of sample min(next, end - 1) is always safe to read.
struct Rays {
  enum Field : std::size_t {
    start = 0,  // this and the next two have three fields each
    stride = 3,
    color = 6,
    through = 9,
    next,
    end,
    pixel,
    field_count,
  };

  HWY_INLINE Floats get(std::size_t field, std::size_t i) const {
    return hn::Load(df, &fields[field][i]);
  }
  HWY_INLINE Triple get_triple(std::size_t field, std::size_t i) const {
    return {get(field, i), get(field + 1, i), get(field + 2, i)};
  }
  HWY_INLINE void set(std::size_t field, std::size_t i, Floats values) {
    hn::Store(values, df, &fields[field][i]);
  }
  HWY_INLINE Triple position(std::size_t i, Floats n) const {
    return {hn::MulAdd(n, get(stride, i), get(start, i)),
            hn::MulAdd(n, get(stride + 1, i), get(start + 1, i)),
            hn::MulAdd(n, get(stride + 2, i), get(start + 2, i))};
  }

  HWY_ALIGN std::array<std::array<float, Tile::pixels + lanes>, field_count> fields;
  std::size_t count;
};

// Drops the rays that have ended, and writes them to the tile if there is one.
HWY_NOINLINE void retire_rays(Rays& rays, Tile* tile) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < rays.count; i += lanes) {
    const Mask real = hn::FirstN(df, rays.count - i);
    const Mask lives = hn::And(real, hn::Lt(rays.get(Rays::next, i), rays.get(Rays::end, i)));
    if (tile != nullptr) {
      const Mask shows = hn::And(real, hn::Lt(rays.get(Rays::through, i), splat(1)));
      std::uint64_t bits = 0;
      hn::StoreMaskBits(df, hn::AndNot(lives, shows), reinterpret_cast<std::uint8_t*>(&bits));
      for (; bits != 0; bits &= bits - 1) {
        const std::size_t ray = i + std::countr_zero(bits);
        const auto pixel = static_cast<int>(rays.fields[Rays::pixel][ray]);
        for (int c = 0; c < 3; ++c) tile->color[c][pixel] = rays.fields[Rays::color + c][ray];
        tile->through[pixel] = rays.fields[Rays::through][ray];
      }
    }
    const std::size_t living = hn::CountTrue(df, lives);
    if (living > 0 && (kept != i || living < std::min(lanes, rays.count - i))) {
      // Compressing the lane numbers once is cheaper than compressing each field.
      const auto order =
          hn::IndicesFromVec(df, hn::Compress(hn::Iota(di, 0), hn::RebindMask(di, lives)));
      HWY_UNROLL(16)
      for (auto& field : rays.fields) {
        hn::StoreU(hn::TableLookupLanes(hn::Load(df, &field[i]), order), df, &field[kept]);
      }
    }
    kept += living;
  }
  if (kept == rays.count) return;
  rays.count = kept;
  for (auto& field : rays.fields) hn::StoreU(splat(field[0]), df, &field[kept]);
  hn::StoreU(splat(rays.fields[Rays::end][0]), df, &rays.fields[Rays::next][kept]);
}

// The column and the row of each ray of a tile, in squares of 4 by 4 so that a vector's rays stay
// close together.
constexpr auto ray_places = [] {
  std::array<std::array<double, Tile::pixels>, 2> places = {};
  constexpr int squares = Tile::side / 4;
  for (int i = 0; i < static_cast<int>(Tile::pixels); ++i) {
    const int column = i / 16 % squares * 4 + i % 4;
    const int row = i / 16 / squares * 4 + i / 4 % 4;
    places[0][i] = column;
    places[1][i] = row;
  }
  return places;
}();

// Starts each ray at its first sample within the whole volume, whose depth goes to `firsts`. The
// eye may be far away, so this takes doubles.
HWY_NOINLINE void enter_volume(const Scene& scene, const Tile& tile, Rays& rays, Depths& firsts) {
  const hn::CappedTag<double, lanes> d;
  const hn::Rebind<float, decltype(d)> narrow;
  const FrameView& view = scene.view;
  const auto width = static_cast<double>(view.width);
  const auto height = static_cast<double>(view.height);
  const auto half = hn::Set(d, 0.5);
  using Doubles = decltype(hn::Zero(d));
  // From pixel to pixel, rays either spread or shift.
  const Doubles spread = hn::Set(d, view.orthographic ? 0 : view.pixel);
  const double shift = view.orthographic ? view.pixel : 0;
  for (std::size_t i = 0; i < Tile::pixels; i += hn::Lanes(d)) {
    const Doubles column = hn::LoadU(d, &ray_places[0][i]);
    const Doubles row = hn::LoadU(d, &ray_places[1][i]);
    const Doubles x = column + hn::Set(d, tile.column * double{Tile::side} + 0.5);
    const Doubles y = row + hn::Set(d, tile.row * double{Tile::side} + 0.5);
    const Doubles across = x - hn::Set(d, width / 2);
    const Doubles above = hn::Set(d, height / 2) - y;
    const Doubles u = across * spread;
    const Doubles v = above * spread;
    const Doubles shrink = hn::Set(d, 1) / hn::Sqrt(u * u + v * v + hn::Set(d, 1));

    std::array<Doubles, 3> eye;
    std::array<Doubles, 3> stride;
    Doubles enters = hn::Zero(d);
    Doubles leaves = hn::Set(d, 1e18);
    HWY_UNROLL(3)
    for (std::size_t axis = 0; axis < 3; ++axis) {
      eye[axis] = hn::Set(d, view.eye[axis]) + across * hn::Set(d, shift * view.right[axis]) +
                  above * hn::Set(d, shift * view.up[axis]);
      stride[axis] = shrink * (hn::Set(d, view.forward[axis]) + u * hn::Set(d, view.right[axis]) +
                               v * hn::Set(d, view.up[axis]));
      const Doubles pace = hn::CopySign(
          hn::Set(d, 1) / hn::Max(hn::Abs(stride[axis]), hn::Set(d, 1e-30)), stride[axis]);
      // The margin keeps a ray that runs within a face.
      const auto last = static_cast<double>(scene.block.grid().size[axis] - 1);
      const Doubles at_low = (hn::Set(d, -1e-9) - eye[axis]) * pace;
      const Doubles at_high = (hn::Set(d, last + 1e-9) - eye[axis]) * pace;
      enters = hn::Max(enters, hn::Min(at_low, at_high));
      leaves = hn::Min(leaves, hn::Max(at_low, at_high));
    }
    const Doubles first = hn::Ceil(enters - half) + half;
    const Doubles count = hn::Max(hn::Floor(leaves - first) + hn::Set(d, 1), hn::Zero(d));
    hn::StoreU(first, d, &firsts[i]);
    const auto in_picture = hn::And(hn::Lt(x, hn::Set(d, width)), hn::Lt(y, hn::Set(d, height)));
    hn::Store(hn::DemoteTo(narrow, hn::IfThenElseZero(in_picture, count)), narrow,
              &rays.fields[Rays::end][i]);
    hn::Store(hn::DemoteTo(narrow, row * hn::Set(d, Tile::side) + column), narrow,
              &rays.fields[Rays::pixel][i]);
    HWY_UNROLL(3)
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto last = static_cast<float>(scene.block.grid().size[axis] - 1);
      const auto below_last = std::bit_cast<float>(std::bit_cast<std::int32_t>(last) - 1);
      const Doubles start = hn::MulAdd(first, stride[axis], eye[axis]);
      hn::Store(hn::DemoteTo(narrow, hn::Clamp(start, hn::Zero(d), hn::Set(d, below_last))), narrow,
                &rays.fields[Rays::start + axis][i]);
      hn::Store(hn::DemoteTo(narrow, stride[axis]), narrow, &rays.fields[Rays::stride + axis][i]);
    }
  }
}

// Whether sample n has yet to reach the block or, with `leaving`, has yet to leave it.
template <bool leaving>
HWY_INLINE Mask short_of(const Extent& extent, const Rays& rays, std::size_t i, Floats n) {
  const Triple place = rays.position(i, n);
  Mask outside = hn::FirstN(df, 0);
  HWY_UNROLL(3)
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Mask falls = hn::Lt(rays.get(Rays::stride + axis, i), splat(0));
    const Mask low_side = leaving ? falls : hn::Not(falls);
    outside = hn::Or(outside, hn::And(low_side, hn::Lt(place[axis], splat(extent.first[axis]))));
    outside = hn::Or(outside, hn::AndNot(low_side, hn::Ge(place[axis], splat(extent.last[axis]))));
  }
  return leaving ? hn::Not(outside) : outside;
}

// Counts the samples that are short_of the block. Bisection on the very positions that will be
// sampled is exact, where a division could give a sample to two blocks or to none.
template <bool leaving>
HWY_INLINE Floats count_short(const Extent& extent, const Rays& rays, std::size_t i, Floats all) {
  const Mask missed = hn::Eq(all, splat(0));
  const Mask settled = leaving ? short_of<true>(extent, rays, i, all - splat(1))
                               : hn::Not(short_of<false>(extent, rays, i, splat(0)));
  if (hn::AllTrue(df, hn::Or(missed, settled))) return leaving ? all : splat(0);
  Floats count = splat(0);
  const auto most = static_cast<std::uint32_t>(hn::GetLane(hn::MaxOfLanes(df, all)));
  for (std::uint32_t bit = std::bit_floor(most); bit > 0; bit /= 2) {
    const Floats more = hn::Min(count + splat(bit), all);
    count = hn::IfThenElse(short_of<leaving>(extent, rays, i, more - splat(1)), more, count);
  }
  return count;
}

// Leaves each ray's start alone, so that its samples stay where other blocks take them to be.
inline void limit_rays(const RayLimits& limits, const Depths& firsts, Rays& rays) {
  for (std::size_t i = 0; i < Tile::pixels; ++i) {
    const auto pixel = static_cast<std::size_t>(rays.fields[Rays::pixel][i]);
    float& next = rays.fields[Rays::next][i];
    float& end = rays.fields[Rays::end][i];
    next = static_cast<float>(std::max<double>(next, std::ceil(limits.near[pixel] - firsts[i])));
    end = static_cast<float>(std::min<double>(end, std::ceil(limits.far[pixel] - firsts[i])));
  }
}

// Sets up those rays of the tile that have samples in the block.
HWY_NOINLINE void aim_rays(const Scene& scene, const RayLimits* limits, const Tile& tile,
                           Rays& rays) {
  Depths firsts;
  enter_volume(scene, tile, rays, firsts);
  const Extent& extent = scene.block.extent();
  for (std::size_t i = 0; i < Tile::pixels; i += lanes) {
    const Floats all = rays.get(Rays::end, i);
    rays.set(Rays::next, i, count_short<false>(extent, rays, i, all));
    rays.set(Rays::end, i, count_short<true>(extent, rays, i, all));
    for (std::size_t c = 0; c < 3; ++c) rays.set(Rays::color + c, i, splat(0));
    rays.set(Rays::through, i, splat(1));
  }
  if (limits != nullptr) limit_rays(*limits, firsts, rays);
  rays.count = Tile::pixels;
  retire_rays(rays, nullptr);
}

}  // namespace codims::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
