// Part of ray_kernel.cpp, which includes it once for each Highway target.
#if defined(CODIMS_SAMPLES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_SAMPLES_INL
#undef CODIMS_SAMPLES_INL
#else
#define CODIMS_SAMPLES_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstring>

#include "apps/rendering/rays-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::HWY_NAMESPACE {

// The next few samples of a vector of rays. They go through each phase together, so that many
// loads from the volume are under way at once. Those are plain loads, which beat gathers.
struct Burst {
  static constexpr std::size_t steps = 8;
  static constexpr std::size_t size = steps * lanes;
  template <class T>
  using Row = std::array<T, size>;

  HWY_INLINE Floats alpha(std::size_t at) const {
    Floats start;
    Floats rise;
    hn::LoadInterleaved2(df, alphas[at].data(), start, rise);
    return hn::MulAdd(rise, hn::Load(df, &within_bin[at]), start);
  }
  HWY_INLINE Triple rgb(std::size_t at) const {
    const Ints packed = hn::Load(di, &colors[at]);
    return {hn::ConvertTo(df, packed & splat_int(2047)) * splat(1.0 / 2047),
            hn::ConvertTo(df, packed & splat_int(2047 << 11)) * splat(1.0 / (2047 << 11)),
            hn::ConvertTo(df, hn::ShiftRight<22>(packed) & splat_int(1023)) * splat(1.0 / 1023)};
  }
  HWY_INLINE Triple gradient_at(std::size_t at) const {
    return {hn::Load(df, &gradient[0][at]), hn::Load(df, &gradient[1][at]),
            hn::Load(df, &gradient[2][at])};
  }

  // The cell's plane is kept apart from its place in the plane, as their sum may pass 32 bits.
  HWY_ALIGN Row<std::int32_t> plane;
  Row<std::int32_t> in_plane;
  std::array<Row<float>, 3> within_cell;

  Row<float> value;
  std::array<Row<float>, 3> gradient;  // in index space

  Row<std::int32_t> entry;
  Row<float> within_bin;
  Row<std::array<float, 2>> alphas;
  Row<std::int32_t> colors;
};

// Finds the cells of the next samples. A ray that ends on the way repeats its last one.
HWY_INLINE void locate(const Scene& scene, const Rays& rays, std::size_t i, Burst& burst) {
  const Index3& first = scene.block.extent().first;
  const Ints row_stride = splat_int(scene.block.voxels().row_stride);
  const Ints first_in_plane = splat_int(first[1]) * row_stride + splat_int(first[0]);
  const Ints first_plane = splat_int(first[2]);
  const Floats last = rays.get(Rays::end, i) - splat(1);
  Floats n = rays.get(Rays::next, i);
  for (std::size_t at = 0; at < Burst::size; at += lanes, n += splat(1)) {
    const Triple place = rays.position(i, hn::Min(n, last));
    std::array<Ints, 3> cell;
    HWY_UNROLL(3)
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Floats whole = hn::Floor(place[axis]);
      cell[axis] = hn::NearestInt(whole);
      hn::Store(place[axis] - whole, df, &burst.within_cell[axis][at]);
    }
    hn::Store(cell[1] * row_stride + cell[0] - first_in_plane, di, &burst.in_plane[at]);
    hn::Store(cell[2] - first_plane, di, &burst.plane[at]);
  }
}

// The ends of a cell's edges along x are neighbours in memory, so each edge is one load.
template <class T>
using Edges = std::array<Burst::Row<std::array<T, 2>>, 4>;

template <class T, class Held>
HWY_INLINE void fetch_edges(const Scene& scene, const Burst& burst, Edges<Held>& edges) {
  const Voxels& voxels = scene.block.voxels();
  const T* const values = reinterpret_cast<const T*>(voxels.array.data.get()) + voxels.start;
  const std::size_t row = voxels.row_stride;
  const std::size_t plane = voxels.plane_stride;
  const std::array<const T*, 4> starts = {values, values + row, values + plane,
                                          values + plane + row};
  const Rescaling rescale = scene.transfer.rescaling();
  HWY_UNROLL(4)
  for (std::size_t s = 0; s < Burst::size; ++s) {
    const std::size_t cell = static_cast<std::uint32_t>(burst.plane[s]) * plane +
                             static_cast<std::uint32_t>(burst.in_plane[s]);
    HWY_UNROLL(4)
    for (std::size_t e = 0; e < 4; ++e) {
      const T* const ends = starts[e] + cell;
      if constexpr (std::is_same_v<T, Held>) {
        std::memcpy(&edges[e][s], ends, 2 * sizeof(T));
      } else {
        edges[e][s] = {rescale(static_cast<double>(ends[0])),
                       rescale(static_cast<double>(ends[1]))};
      }
    }
  }
}

template <class T>
HWY_INLINE void load_ends(const T* pairs, Floats& low, Floats& high) {
  if constexpr (std::is_same_v<T, float>) {
    hn::LoadInterleaved2(df, pairs, low, high);
  } else if constexpr (sizeof(T) == 1) {
    const hn::Rebind<std::uint16_t, decltype(df)> d;
    const Ints both = hn::PromoteTo(di, hn::Load(d, reinterpret_cast<const std::uint16_t*>(pairs)));
    low = hn::ConvertTo(df, both & splat_int(0xFF));
    high = hn::ConvertTo(df, hn::ShiftRight<8>(both));
  } else {
    // A right shift extends the sign if T has one.
    using Word = hwy::MakeWide<T>;
    const auto both =
        hn::Load(hn::Rebind<Word, decltype(df)>(), reinterpret_cast<const Word*>(pairs));
    low = hn::ConvertTo(df, hn::BitCast(di, hn::ShiftRight<16>(hn::ShiftLeft<16>(both))));
    high = hn::ConvertTo(df, hn::BitCast(di, hn::ShiftRight<16>(both)));
  }
}

HWY_INLINE Floats mix(Floats a, Floats b, Floats share) { return hn::MulAdd(b - a, share, a); }

// The trilinear value and, from the same eight corners, its exact gradient.
template <class T>
HWY_NOINLINE void interpolate(const Edges<T>& edges, bool with_gradient, Burst& burst) {
  for (std::size_t at = 0; at < Burst::size; at += lanes) {
    const Floats x = hn::Load(df, &burst.within_cell[0][at]);
    const Floats y = hn::Load(df, &burst.within_cell[1][at]);
    const Floats z = hn::Load(df, &burst.within_cell[2][at]);
    std::array<Floats, 4> rise;
    std::array<Floats, 4> on_edge;
    HWY_UNROLL(4)
    for (std::size_t e = 0; e < 4; ++e) {
      Floats low;
      Floats high;
      load_ends(edges[e][at].data(), low, high);
      rise[e] = high - low;
      on_edge[e] = hn::MulAdd(rise[e], x, low);
    }
    const Floats below = mix(on_edge[0], on_edge[1], y);
    const Floats above = mix(on_edge[2], on_edge[3], y);
    hn::Store(mix(below, above, z), df, &burst.value[at]);
    if (!with_gradient) continue;
    hn::Store(mix(mix(rise[0], rise[1], y), mix(rise[2], rise[3], y), z), df,
              &burst.gradient[0][at]);
    hn::Store(mix(on_edge[1] - on_edge[0], on_edge[3] - on_edge[2], z), df, &burst.gradient[1][at]);
    hn::Store(above - below, df, &burst.gradient[2][at]);
  }
}

template <class T>
void sample_as(const Scene& scene, Burst& burst) {
  using Held = std::conditional_t<is_native(scalar_type_of<T>()), T, float>;
  HWY_ALIGN Edges<Held> edges;
  fetch_edges<T, Held>(scene, burst, edges);
  interpolate<Held>(edges, scene.view.lighting.has_value(), burst);
}

using Sampler = void (*)(const Scene&, Burst&);

inline Sampler sampler_for(ScalarType type) {
  return visit_scalar(type, []<class T>(std::type_identity<T>) -> Sampler { return sample_as<T>; });
}

// Looks up the alpha and the colour of each value.
HWY_INLINE void classify(const TransferFunction& transfer, Burst& burst) {
  const Floats start = splat(transfer.table_start());
  const Floats bins_per_unit = splat(transfer.bins_per_unit());
  for (std::size_t at = 0; at < Burst::size; at += lanes) {
    const Floats value = hn::Load(df, &burst.value[at]);
    const Floats bin = hn::MulAdd(value - start, bins_per_unit, splat(TransferFunction::first_bin));
    const Floats place = hn::IfThenElseZero(
        hn::Eq(value, value), hn::Clamp(bin, splat(1), splat(TransferFunction::last_entry)));
    const Floats entry = hn::Floor(place);
    hn::Store(hn::NearestInt(entry), di, &burst.entry[at]);
    hn::Store(place - entry, df, &burst.within_bin[at]);
  }
  const TransferFunction::Entry* const table = transfer.table();
  HWY_UNROLL(8)
  for (std::size_t s = 0; s < Burst::size; ++s) {
    const TransferFunction::Entry* entry = &table[static_cast<std::uint32_t>(burst.entry[s])];
    TransferFunction::Entry exact;
    if (HWY_UNLIKELY(entry->defers())) entry = &(exact = transfer.exact(burst.value[s]));
    burst.alphas[s] = entry->alpha;
    burst.colors[s] = static_cast<std::int32_t>(entry->color);
  }
}

}  // namespace codims::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
