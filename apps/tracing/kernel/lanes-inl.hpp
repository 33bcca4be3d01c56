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
#include <bit>
#include <cstdint>

#include "apps/tracing/kernel/advance.hpp"

// A call would pass its vectors through memory.
#define CODIMS_INLINE_LAMBDA __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::CappedTag<float, 16>;
using Narrow = hn::FixedTag<float, 4>;
using Doubles = hn::Repartition<double, Wide>;
using DoubleQuad = hn::CappedTag<double, 4>;
using Vector = hn::Vec<Wide>;
using Quad = hn::Vec<Narrow>;
using Lane = std::size_t;

inline constexpr Wide wide;
inline constexpr Narrow narrow;
inline constexpr Doubles doubles;
inline constexpr DoubleQuad double_quad;
inline constexpr hn::Rebind<float, Doubles> demoted;
inline constexpr std::size_t lanes_per_vector = hn::MaxLanes(wide) / 4;

template <class T>
using PerLane = std::array<T, max_lanes>;

template <class T>
struct Quads {
  // With lanes to spare, or the same lane of every array would fall in one cache set.
  alignas(64) std::array<T, 4 * (max_lanes + 4)> values;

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

using LaneList = PerLane<Lane>;

// Stores block i of the vector for lanes[i].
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

HWY_INLINE void store_block(Vector values, std::size_t block, float* to) {
  alignas(64) std::array<float, hn::MaxLanes(wide)> all;
  hn::Store(values, wide, all.data());
  std::copy_n(&all[4 * block], 4, to);
}

// a - b, rounded only after the subtraction, so that meshes far from the origin lose nothing.
template <class D = DoubleQuad>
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

// True at this place of each block.
HWY_INLINE hn::Mask<Wide> place_is(int place) {
  constexpr hn::RebindToSigned<Wide> whole;
  return hn::RebindMask(
      wide, hn::Eq(hn::And(hn::Iota(whole, 0), hn::Set(whole, 3)), hn::Set(whole, place)));
}

// (x, y, z) becomes (y, z, x).
HWY_INLINE Vector turn(Vector v) {
  alignas(16) static constexpr std::array<std::uint8_t, 16> order{4, 5, 6, 7, 8,  9,  10, 11,
                                                                  0, 1, 2, 3, 12, 13, 14, 15};
  constexpr hn::Repartition<std::uint8_t, Wide> bytes;
  return hn::BitCast(
      wide, hn::TableLookupBytes(hn::BitCast(bytes, v), hn::LoadDup128(bytes, order.data())));
}

HWY_INLINE Vector turned_cross(Vector a, Vector b) {
  return hn::MulSub(a, turn(b), hn::Mul(turn(a), b));
}

// For each lane, the factors of 1, x, y, xy, z, xz, yz and xyz.
using Trilinear = std::array<Quads<float>, 8>;

HWY_INLINE Vector evaluate(const Trilinear& terms, std::size_t lane, Vector xyz) {
  const auto line = [&](int k) CODIMS_INLINE_LAMBDA {
    return hn::MulAdd(hn::Broadcast<0>(xyz), hn::Load(wide, terms[k + 1][lane]),
                      hn::Load(wide, terms[k][lane]));
  };
  const auto plane = [&](int k) CODIMS_INLINE_LAMBDA {
    return hn::MulAdd(hn::Broadcast<1>(xyz), line(k + 2), line(k));
  };
  return hn::MulAdd(hn::Broadcast<2>(xyz), plane(4), plane(0));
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

// Visits the numbers below `count` whose blocks of `stays`, which gives a mask for each vector, are
// not full. They are first gathered as bits, since a store whose address depends on a long
// computation would hold up the loads of the next one.
template <class Stays, class Visit>
HWY_INLINE void for_each_stray(std::size_t count, const Stays& stays, const Visit& visit) {
  for (std::size_t first = 0; first < count; first += 64) {
    const std::size_t run = std::min<std::size_t>(count - first, 64);
    std::uint64_t staying = 0;
    for (std::size_t i = 0; i < run; i += lanes_per_vector) {
      staying |= full_blocks(stays(first + i)) << i;
    }
    for (std::uint64_t rest = ~staying << (64 - run) >> (64 - run); rest != 0; rest &= rest - 1) {
      visit(first + std::countr_zero(rest));
    }
  }
}

// Where each lane is. A lane samples the flow at its position plus its offset.
struct Places {
  Quads<double> position;
  Quads<float> offset;
};

// In a mesh, a lane also keeps its cell.
struct CellPlaces : Places {
  Quads<double> origin;  // the first corner of its cell
  Quads<float> local;    // position - origin
  Quads<float> weights;  // the cell's own coordinates of the sample
  PerLane<CellIndex> cell;

  // Of a vector's worth of consecutive lanes, relative to their origins.
  HWY_INLINE Vector samples(std::size_t lane) const {
    return hn::Add(hn::Load(wide, local[lane]), hn::Load(wide, offset[lane]));
  }

  // Returns the lane's sample, relative to its new origin.
  HWY_INLINE Quad move_origin(Lane lane, const double* corner) {
    const Quad from_origin = difference(position[lane], corner);
    for (std::size_t k = 0; k < 4; k += hn::MaxLanes(double_quad)) {
      hn::Store(hn::Load(double_quad, corner + k), double_quad, origin[lane] + k);
    }
    hn::Store(from_origin, narrow, local[lane]);
    return hn::Add(from_origin, hn::Load(narrow, offset[lane]));
  }
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
