#if defined(CODIMS_TRACING_TET_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_TET_LANES_INL
#undef CODIMS_TRACING_TET_LANES_INL
#else
#define CODIMS_TRACING_TET_LANES_INL
#endif

#include <hwy/cache_control.h>

#include <bit>

#include "apps/tracing/field/tet_domain.hpp"
#include "apps/tracing/kernel/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// The tetrahedron that each lane is in. A lane's weights are those of corners 1, 2, 3 and 0.
class TetLanes : public Places {
 public:
  using Cells = TetDomain;

  // The velocity at corner 0, and its change along the edge to each other corner.
  using Velocities = std::array<Quads<float>, 4>;

  explicit TetLanes(const TetDomain& domain)
      : Places(),
        domain_(domain),
        cells_(domain.cells()),
        points_(domain.points()),
        scale_(std::ldexp(1.0F, -std::ilogb(domain.width()))) {}

  void put(Lane lane, CellIndex to) { cell[lane] = to; }

  // Moves on across the face that the sample is furthest beyond. False at the boundary.
  HWY_INLINE bool hop(Lane lane) {
    const Quad all = hn::Load(narrow, weights[lane]);
    const Quad pairs = hn::Min(all, hn::Shuffle2301(all));
    const Quad least = hn::Min(pairs, hn::Shuffle1032(pairs));
    const int corner = (std::countr_zero(bits_of(narrow, hn::Eq(all, least)) | 8) + 1) & 3;
    const std::uint32_t next = cells_[cell[lane]].neighbours[corner];
    if (HWY_UNLIKELY(next == no_neighbour)) return false;
    cell[lane] = next;
    hwy::Prefetch(cells_ + next);
    return true;
  }

  HWY_INLINE void prefetch(Lane lane) const {
#pragma GCC unroll 4
    for (const std::uint32_t corner : cells_[cell[lane]].corners) hwy::Prefetch(points_ + corner);
  }

  HWY_INLINE void prefetch(Lane lane, const float* field) const {
#pragma GCC unroll 4
    for (const std::size_t corner : cells_[cell[lane]].corners) hwy::Prefetch(field + 4 * corner);
  }

  // Reads the shapes of the cells that a vector's worth of lanes are now in, and returns the
  // weights of their samples.
  HWY_INLINE Vector enter(const Lane* lanes) {
    std::array<const Tet*, lanes_per_vector> tets;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < lanes_per_vector; ++i) tets[i] = cells_ + cell[lanes[i]];
    const auto corner = [&](std::size_t i, int k) { return &points_[tets[i]->corners[k]].at.x; };
    // Edges are scaled by a power of two, so that volumes stay within the range of a float.
    const Vector scale = hn::Set(wide, scale_);
    const auto edge = [&](int k) {
      return hn::Mul(scale, join_quads(wide, [&](std::size_t i) {
                       return difference(corner(i, k), corner(i, 0));
                     }));
    };
    const Vector a = edge(1);
    const Vector b = edge(2);
    const Vector c = edge(3);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < lanes_per_vector; ++i) {
      for (std::size_t k = 0; k < 4; k += hn::MaxLanes(doubles)) {
        hn::Store(hn::Load(doubles, corner(i, 0) + k), doubles, origin[lanes[i]] + k);
      }
    }

    // Face normals, as (z, x, y). Over the volume, they are the gradients of the weights.
    const Vector n1 = turned_cross(b, c);
    const Vector n2 = turned_cross(c, a);
    const Vector n3 = turned_cross(a, b);
    const Vector n0 = hn::Sub(hn::Neg(n1), hn::Add(n2, n3));
    const Vector terms = hn::Mul(a, turn(n1));
    const Vector volume =
        hn::Add(hn::Add(hn::Broadcast<0>(terms), hn::Broadcast<1>(terms)), hn::Broadcast<2>(terms));
    const Vector inverse = hn::Div(scale, volume);
    const Vector low13 = hn::InterleaveLower(wide, n1, n3);
    const Vector low20 = hn::InterleaveLower(wide, n2, n0);
    const Vector by_x = hn::Mul(inverse, hn::InterleaveUpper(wide, low13, low20));
    const Vector by_y =
        hn::Mul(inverse, hn::InterleaveLower(wide, hn::InterleaveUpper(wide, n1, n3),
                                             hn::InterleaveUpper(wide, n2, n0)));
    const Vector by_z = hn::Mul(inverse, hn::InterleaveLower(wide, low13, low20));
    scatter(by_x, gradient_[0], lanes);
    scatter(by_y, gradient_[1], lanes);
    scatter(by_z, gradient_[2], lanes);
    return affine(weights_at_origin(), rebase(lanes), by_x, by_y, by_z);
  }

  // The weights of samples that are given relative to the origins of consecutive lanes.
  HWY_INLINE Vector weigh(std::size_t lane, Vector sample) const {
    return affine(weights_at_origin(), sample, hn::Load(wide, gradient_[0][lane]),
                  hn::Load(wide, gradient_[1][lane]), hn::Load(wide, gradient_[2][lane]));
  }

  static HWY_INLINE hn::Mask<Wide> within(Vector weights) {
    return hn::Ge(weights, hn::Set(wide, -static_cast<float>(cell_slack)));
  }

  Vec3 exact_weights(Lane lane, Vec3 point) const {
    const Stencil stencil = domain_.stencil(cell[lane], point);
    return {stencil.weights[1], stencil.weights[2], stencil.weights[3]};
  }

  HWY_INLINE void read(Lane lane, const float* field, Velocities& out) const {
    const std::array<std::uint32_t, 4> corners = cells_[cell[lane]].corners;
    const auto at = [&](int k) { return hn::Load(narrow, field + std::size_t{4} * corners[k]); };
    const Quad first = at(0);
    hn::Store(first, narrow, out[0][lane]);
    hn::Store(hn::Sub(at(1), first), narrow, out[1][lane]);
    hn::Store(hn::Sub(at(2), first), narrow, out[2][lane]);
    hn::Store(hn::Sub(at(3), first), narrow, out[3][lane]);
  }

  static HWY_INLINE Vector interpolate(const Velocities& v, std::size_t lane, Vector weights) {
    const auto term = [&](int k) { return hn::Load(wide, v[k][lane]); };
    return affine(term(0), weights, term(1), term(2), term(3));
  }

 private:
  static HWY_INLINE Vector weights_at_origin() {
    alignas(16) static constexpr std::array<float, 4> only_corner_0{0, 0, 0, 1};
    return hn::LoadDup128(wide, only_corner_0.data());
  }

  // (x, y, z) becomes (y, z, x).
  static HWY_INLINE Vector turn(Vector v) {
    alignas(16) static constexpr std::array<std::uint8_t, 16> order{4, 5, 6, 7, 8,  9,  10, 11,
                                                                    0, 1, 2, 3, 12, 13, 14, 15};
    constexpr hn::Repartition<std::uint8_t, Wide> bytes;
    return hn::BitCast(
        wide, hn::TableLookupBytes(hn::BitCast(bytes, v), hn::LoadDup128(bytes, order.data())));
  }

  static HWY_INLINE Vector turned_cross(Vector a, Vector b) {
    return hn::MulSub(a, turn(b), hn::Mul(turn(a), b));
  }

  std::array<Quads<float>, 3> gradient_{};  // of the four weights, along x, y and z
  const TetDomain& domain_;
  const Tet* cells_;
  const TetDomain::Point* points_;
  float scale_;
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
