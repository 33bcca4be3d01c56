// The layout that the kernels share. A lane is the place of one particle in a packet. Its values
// are quads (x, y, z and a spare), one to each 128-bit block of a vector. So passes over all lanes
// use whole vectors, and yet a lane that changes cells is rewritten with a few plain stores.

#if defined(CODIMS_TRACING_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_LANES_INL
#undef CODIMS_TRACING_LANES_INL
#else
#define CODIMS_TRACING_LANES_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstdint>

#include "apps/tracing/field/domain.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::CappedTag<float, 16>;
using Narrow = hn::FixedTag<float, 4>;
using Doubles = hn::CappedTag<double, 4>;
using Vector = hn::Vec<Wide>;
using Quad = hn::Vec<Narrow>;
using Lane = std::uint32_t;

inline constexpr Wide wide;
inline constexpr Narrow narrow;
inline constexpr Doubles doubles;
inline constexpr std::size_t lanes_per_vector = hn::MaxLanes(wide) / 4;

// Enough lanes to overlap their cache misses, and few enough to stay in the first-level cache.
// Not a power of two, which would put the same lane of every array in one cache set.
inline constexpr std::size_t max_lanes = 76;

template <class T>
using PerLane = std::array<T, max_lanes>;

template <class T>
struct Quads {
  alignas(64) std::array<T, 4 * max_lanes> values;

  T* operator[](std::size_t lane) { return &values[4 * lane]; }
  const T* operator[](std::size_t lane) const { return &values[4 * lane]; }

  Vec3 get(std::size_t lane) const {
    return {values[4 * lane], values[4 * lane + 1], values[4 * lane + 2]};
  }
  void set(std::size_t lane, Vec3 v) {
    for (std::size_t a = 0; a < 3; ++a) values[4 * lane + a] = static_cast<T>(v[a]);
    values[4 * lane + 3] = 0;
  }
};

// A list has room to repeat its last lane until it fills a vector.
using LaneList = std::array<Lane, max_lanes + lanes_per_vector>;

// The vector whose block i is quad_of(i).
template <class D, class QuadOf>
HWY_INLINE hn::Vec<D> join_quads(D d, const QuadOf& quad_of, std::size_t first = 0) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return quad_of(first);
  } else {
    constexpr hn::Half<D> half;
    return hn::Combine(d, join_quads(half, quad_of, first + hn::MaxLanes(half) / 4),
                       join_quads(half, quad_of, first));
  }
}

HWY_INLINE Vector gather(const Quads<float>& from, const Lane* lanes) {
  return join_quads(wide, [&](std::size_t i) { return hn::Load(narrow, from[lanes[i]]); });
}

template <class V>
HWY_INLINE void scatter(V values, Quads<float>& to, const Lane* lanes) {
  using D = hn::DFromV<V>;
  if constexpr (hn::MaxLanes(D()) == 4) {
    hn::Store(values, narrow, to[*lanes]);
  } else {
    constexpr hn::Half<D> half;
    scatter(hn::LowerHalf(half, values), to, lanes);
    scatter(hn::UpperHalf(half, values), to, lanes + hn::MaxLanes(half) / 4);
  }
}

// a - b, rounded only after the subtraction, so that meshes far from the origin lose nothing.
template <class D = Doubles>
HWY_INLINE Quad difference(const double* a, const double* b) {
  constexpr D d;
  const auto part = [&](std::size_t i) {
    return hn::DemoteTo(hn::Rebind<float, D>(), hn::Sub(hn::Load(d, a + i), hn::Load(d, b + i)));
  };
  if constexpr (hn::MaxLanes(d) == 4) {
    return part(0);
  } else {
    return hn::Combine(narrow, part(2), part(0));
  }
}

// base + x * columns.x + y * columns.y + z * columns.z, in each block.
HWY_INLINE Vector affine(Vector base, Vector xyz, Vector by_x, Vector by_y, Vector by_z) {
  return hn::MulAdd(
      hn::Broadcast<2>(xyz), by_z,
      hn::MulAdd(hn::Broadcast<1>(xyz), by_y, hn::MulAdd(hn::Broadcast<0>(xyz), by_x, base)));
}

// Four bits for each block.
template <class D>
HWY_INLINE unsigned bits_of(D d, hn::Mask<D> mask) {
  std::array<std::uint8_t, 8> bytes{};
  hn::StoreMaskBits(d, mask, bytes.data());
  return bytes[0] | static_cast<unsigned>(bytes[1]) << 8;
}

// A bit for each block in which the mask is all true.
HWY_INLINE std::uint64_t full_blocks(hn::Mask<Wide> mask) {
  static constexpr std::array<std::uint8_t, 256> of_byte = [] {
    std::array<std::uint8_t, 256> table{};
    for (unsigned i = 0; i < 256; ++i) table[i] = (i % 16 == 15 ? 1 : 0) | (i / 16 == 15 ? 2 : 0);
    return table;
  }();
  const unsigned bits = bits_of(wide, mask);
  return of_byte[bits % 256] | (lanes_per_vector > 2 ? of_byte[bits / 256] << 2 : 0);
}

// Where each lane is. A lane samples the flow at its position plus its offset.
struct Places {
  Quads<double> position;
  Quads<double> origin;  // the first corner of its cell
  Quads<float> local;    // position - origin
  Quads<float> offset;
  Quads<float> weights;  // the cell's own coordinates of the sample
  PerLane<CellIndex> cell;

  // For lanes whose origins have changed: their samples, relative to the new ones.
  HWY_INLINE Vector rebase(const Lane* lanes) {
    const Vector moved = join_quads(
        wide, [&](std::size_t i) { return difference(position[lanes[i]], origin[lanes[i]]); });
    scatter(moved, local, lanes);
    return hn::Add(moved, gather(offset, lanes));
  }
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
