// Part of ray_kernel.cpp, which includes it once for each Highway target.
#if defined(CODIMS_SAMPLES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_SAMPLES_INL
#undef CODIMS_SAMPLES_INL
#else
#define CODIMS_SAMPLES_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <array>
#include <cstring>

#include "apps/rendering/rays-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::HWY_NAMESPACE {

// The next few samples of a vector of rays. They go through each phase together, so that many
// loads from the volume are under way at once.
struct Burst {
  static constexpr std::size_t steps = 16;
  static constexpr std::size_t size = steps * lanes;
  template <class T>
  using Row = std::array<T, size>;

  HWY_INLINE Triple gradient_at(std::size_t at) const {
    return {hn::Load(df, &gradient[0][at]), hn::Load(df, &gradient[1][at]),
            hn::Load(df, &gradient[2][at])};
  }

  // The cell's first value, counted from the block's. In a huge block it is counted from the
  // start of its plane.
  HWY_ALIGN Row<std::uint32_t> cell;
  Row<std::uint32_t> plane;
  std::array<Row<float>, 3> within_cell;

  std::array<Row<float>, 8> corners;  // only for pick_nearest; x varies fastest
  Row<float> value;
  std::array<Row<float>, 3> gradient;  // in index space
  Row<std::uint32_t> entry;            // in bytes from the start of the transfer function's table
  Row<float> within_bin;
};

// Whether the block's values lie too far apart for offsets of 32 bits.
inline bool is_huge(const Block& block) {
  return block.extent().points(2) * block.voxels().plane_stride > UINT32_MAX;
}

// How a block's cells are numbered.
struct Lattice {
  explicit Lattice(const Block& block)
      : origin{splat(block.extent().first[0]), splat(block.extent().first[1]),
               splat(block.extent().first[2])},
        row_stride(splat_int(block.voxels().row_stride)),
        plane_stride(splat_int(is_huge(block) ? 0 : block.voxels().plane_stride)) {}

  Triple origin;
  Ints row_stride;
  Ints plane_stride;
};

// Finds the cells of the next samples. A ray that ends on the way repeats its last one.
HWY_INLINE void locate(const Lattice& lattice, const Rays& rays, std::size_t i, Burst& burst) {
  const Triple start = rays.get_triple(Rays::start, i);
  const Triple stride = rays.get_triple(Rays::stride, i);
  const Floats last = rays.get(Rays::end, i) - splat(1);
  Floats n = rays.get(Rays::next, i);
  for (std::size_t at = 0; at < Burst::size; at += lanes, n += splat(1)) {
    std::array<Ints, 3> cell;
    HWY_UNROLL(3)
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Floats place = hn::MulAdd(hn::Min(n, last), stride[axis], start[axis]);
      const Floats whole = hn::Floor(place);
      cell[axis] = count_from(lattice.origin[axis], whole);
      hn::Store(place - whole, df, &burst.within_cell[axis][at]);
    }
    store(cell[2] * lattice.plane_stride + cell[1] * lattice.row_stride + cell[0], &burst.cell[at]);
    store(cell[2], &burst.plane[at]);
  }
}

// The first two small integers in each word.
template <class T>
HWY_INLINE Pair unpack(Ints word) {
  constexpr int bits = 8 * sizeof(T);
  if constexpr (std::is_signed_v<T>) {
    return {hn::ConvertTo(df, hn::ShiftRight<bits>(hn::ShiftLeft<bits>(word))),
            hn::ConvertTo(df, hn::ShiftRight<bits>(word))};
  }
  const Ints mask = splat_int((1 << bits) - 1);
  return {hn::ConvertTo(df, word & mask), hn::ConvertTo(df, hn::ShiftRight<bits>(word) & mask)};
}

HWY_INLINE Floats rescaled(const std::array<double, lanes>& values, const Rescaling& rescale) {
  const hn::CappedTag<double, lanes> d;
  const hn::Rebind<float, decltype(d)> narrow;
  std::array<float, lanes> result;
  for (std::size_t i = 0; i < lanes; i += hn::Lanes(d)) {
    const auto moved = hn::LoadU(d, &values[i]) - hn::Set(d, rescale.offset);
    hn::StoreU(hn::DemoteTo(narrow, moved * hn::Set(d, rescale.factor)), narrow, &result[i]);
  }
  return hn::LoadU(df, result.data());
}

// The values at both ends of a cell's four edges along x, which begin at `address(lane, edge)`.
template <class T, class Address>
HWY_INLINE std::array<Pair, 4> load_edges(Address address, const Rescaling& rescale) {
  std::array<Pair, 4> edges;
  if constexpr (is_native(scalar_type_of<T>())) {
    edges = load_pairs(address);
    if constexpr (std::is_integral_v<T>) {
      HWY_UNROLL(4)
      for (Pair& edge : edges) edge = unpack<T>(hn::BitCast(di, edge.low));
    }
  } else {
    for (std::size_t e = 0; e < 4; ++e) {
      std::array<std::array<double, lanes>, 2> ends;
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        ends[0][lane] = static_cast<double>(address(lane, e)[0]);
        ends[1][lane] = static_cast<double>(address(lane, e)[1]);
      }
      edges[e] = {rescaled(ends[0], rescale), rescaled(ends[1], rescale)};
    }
  }
  return edges;
}

HWY_INLINE Floats mix(Floats a, Floats b, Floats share) { return hn::MulAdd(b - a, share, a); }

// The trilinear value and, from the same eight corners, its exact gradient.
HWY_INLINE Floats interpolate(const std::array<Pair, 4>& edges, bool with_gradient, Burst& burst,
                              std::size_t at) {
  const Floats x = hn::Load(df, &burst.within_cell[0][at]);
  const Floats y = hn::Load(df, &burst.within_cell[1][at]);
  const Floats z = hn::Load(df, &burst.within_cell[2][at]);
  std::array<Floats, 4> rise;
  std::array<Floats, 4> on_edge;
  HWY_UNROLL(4)
  for (std::size_t e = 0; e < 4; ++e) {
    rise[e] = edges[e].high - edges[e].low;
    on_edge[e] = hn::MulAdd(rise[e], x, edges[e].low);
  }
  const Floats below = mix(on_edge[0], on_edge[1], y);
  const Floats above = mix(on_edge[2], on_edge[3], y);
  if (with_gradient) {
    hn::Store(mix(mix(rise[0], rise[1], y), mix(rise[2], rise[3], y), z), df,
              &burst.gradient[0][at]);
    hn::Store(mix(on_edge[1] - on_edge[0], on_edge[3] - on_edge[2], z), df, &burst.gradient[1][at]);
    hn::Store(above - below, df, &burst.gradient[2][at]);
  }
  return mix(below, above, z);
}

// `ahead` leads from a cell to about where its ray will be a burst later, in values.
template <class T, bool huge>
HWY_FLATTEN void sample_as(const Scene& scene, std::ptrdiff_t ahead, Burst& burst) {
  const Voxels& voxels = scene.block.voxels();
  const T* const values = reinterpret_cast<const T*>(voxels.array.data.get()) + voxels.start;
  const std::size_t row = voxels.row_stride;
  const std::size_t plane = voxels.plane_stride;
  const std::array<const T*, 4> lines = {values, values + row, values + plane,
                                         values + plane + row};
  const Rescaling rescale = scene.transfer.rescaling();
  const bool lit = scene.view.lit;
  const bool nearest = scene.settings.nearest == true;
  for (std::size_t at = 0; at < Burst::size; at += lanes) {
    const auto cell = [&](std::size_t lane) HWY_ATTR {
      return std::size_t{burst.cell[at + lane]} + (huge ? burst.plane[at + lane] * plane : 0);
    };
    // Neighbouring rays cross the same cache lines, so a few fetch them for all.
    for (std::size_t lane = 0; lane < lanes; lane += 8) {
      hwy::Prefetch(values + cell(lane) + ahead);
      hwy::Prefetch(values + cell(std::min(lane + 7, lanes - 1)) + ahead + plane + row);
    }
    const std::array<Pair, 4> edges = load_edges<T>(
        [&](std::size_t lane, std::size_t edge) HWY_ATTR { return lines[edge] + cell(lane); },
        rescale);
    if (HWY_UNLIKELY(nearest)) {
      HWY_UNROLL(4)
      for (std::size_t e = 0; e < 4; ++e) {
        hn::Store(edges[e].low, df, &burst.corners[2 * e][at]);
        hn::Store(edges[e].high, df, &burst.corners[2 * e + 1][at]);
      }
    } else {
      hn::Store(interpolate(edges, lit, burst, at), df, &burst.value[at]);
    }
  }
}

// Takes the nearest corner's value, and the gradient of the share that the corners with that value
// have in the sample. Differences between labels would mean nothing.
HWY_NOINLINE void pick_nearest(Burst& burst) {
  for (std::size_t at = 0; at < Burst::size; at += lanes) {
    std::array<Floats, 8> left;
    for (std::size_t k = 0; k < 8; ++k) left[k] = hn::Load(df, &burst.corners[k][at]);
    HWY_UNROLL(3)
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Mask upper = hn::Ge(hn::Load(df, &burst.within_cell[axis][at]), splat(0.5));
      for (std::size_t k = 0; k < 4U >> axis; ++k) {
        left[k] = hn::IfThenElse(upper, left[2 * k + 1], left[2 * k]);
      }
    }
    const auto same = [&](std::size_t k) HWY_ATTR {
      return hn::IfThenElseZero(hn::Eq(hn::Load(df, &burst.corners[k][at]), left[0]), splat(1));
    };
    interpolate({{{same(0), same(1)}, {same(2), same(3)}, {same(4), same(5)}, {same(6), same(7)}}},
                true, burst, at);
    hn::Store(left[0], df, &burst.value[at]);
  }
}

using Sampler = void (*)(const Scene&, std::ptrdiff_t, Burst&);

inline Sampler sampler_for(const Block& block) {
  return visit_scalar(block.voxels().array.type, [&]<class T>(std::type_identity<T>) -> Sampler {
    return is_huge(block) ? sample_as<T, true> : sample_as<T, false>;
  });
}

HWY_INLINE void find_bins(const TransferFunction& transfer, Burst& burst) {
  const Floats start = splat(transfer.table_start());
  const Floats bins_per_unit = splat(transfer.bins_per_unit());
  for (std::size_t at = 0; at < Burst::size; at += lanes) {
    const Floats value = hn::Load(df, &burst.value[at]);
    const Floats bin = hn::MulAdd(value - start, bins_per_unit, splat(TransferFunction::first_bin));
    const Floats place = hn::IfThenElseZero(
        hn::Eq(value, value), hn::Clamp(bin, splat(1), splat(TransferFunction::last_entry)));
    const Floats entry = hn::Floor(place);
    static_assert(sizeof(TransferFunction::Entry) == 1 << 4);
    store(hn::ShiftLeft<4>(count_from(splat(0), entry)), &burst.entry[at]);
    hn::Store(place - entry, df, &burst.within_bin[at]);
  }
}

struct Material {
  Floats alpha;
  Triple rgb;
};

HWY_INLINE Material classify(const TransferFunction& transfer, const Burst& burst, std::size_t at) {
  using Entry = TransferFunction::Entry;
  const auto in_table = [&](std::size_t lane) HWY_ATTR {
    return reinterpret_cast<const Entry*>(reinterpret_cast<const char*>(transfer.table()) +
                                          burst.entry[at + lane]);
  };
  std::array<Floats, 4> words = load_words(in_table);
  if (HWY_UNLIKELY(!hn::AllFalse(df, hn::Lt(words[0], splat(0))))) {
    std::array<Entry, lanes> entries;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      entries[lane] =
          in_table(lane)->alpha < 0 ? transfer.exact(burst.value[at + lane]) : *in_table(lane);
    }
    words = load_words([&](std::size_t lane) HWY_ATTR { return &entries[lane]; });
  }
  const Ints green = hn::BitCast(di, words[2]) & splat_int(TransferFunction::green_bits);
  return {
      hn::MulAdd(words[1], hn::Load(df, &burst.within_bin[at]), words[0]),
      {words[2], hn::ConvertTo(df, green) * splat(1.0 / TransferFunction::green_bits), words[3]}};
}

}  // namespace codims::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
