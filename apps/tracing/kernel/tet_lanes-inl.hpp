#if defined(CODIMS_TRACING_TET_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_TET_LANES_INL
#undef CODIMS_TRACING_TET_LANES_INL
#else
#define CODIMS_TRACING_TET_LANES_INL
#endif

#include <hwy/cache_control.h>

#include "apps/tracing/field/tet_domain.hpp"
#include "apps/tracing/kernel/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// The tetrahedron that each lane is in. A lane's weights are those of corners 1, 2, 3 and 0.
class TetLanes : public CellPlaces {
 public:
  using Cells = TetDomain;

  // The velocity at corner 0, and its change along the edge to each other corner.
  using Velocities = std::array<Quads<float>, 4>;
  using Corners = std::array<std::size_t, 4>;

  explicit TetLanes(const TetDomain& domain)
      : CellPlaces(),
        domain_(domain),
        cells_(domain.cells()),
        points_(domain.points()),
        scale_(std::ldexp(1.0F, -std::ilogb(domain.width()))) {}

  // Moves on across the face that the sample is furthest beyond. False at the boundary.
  HWY_INLINE bool hop(Lane lane) {
    // As an unsigned number, the most negative weight is the largest. Its last bits name its
    // corner.
    constexpr hn::RebindToUnsigned<Narrow> bits;
    alignas(16) static constexpr std::array<std::uint32_t, 4> names{1, 2, 3, 0};
    const auto all =
        hn::Or(hn::And(hn::BitCast(bits, hn::Load(narrow, weights[lane])), hn::Set(bits, ~3U)),
               hn::Load(bits, names.data()));
    const auto pairs = hn::Max(all, hn::Shuffle2301(all));
    const std::uint32_t corner = hn::GetLane(hn::Max(pairs, hn::Shuffle1032(pairs))) & 3;
    const std::uint32_t next = cells_[cell[lane]].neighbours[corner];
    if (HWY_UNLIKELY(next == no_neighbour)) return false;
    cell[lane] = next;
    hwy::Prefetch(cells_ + next);
    return true;
  }

  HWY_INLINE void prefetch_cell(CellIndex index) const { hwy::Prefetch(cells_ + index); }

  HWY_INLINE Corners corners(Lane lane) const {
    const auto& ids = cells_[cell[lane]].corners;
    return {ids[0], ids[1], ids[2], ids[3]};
  }

  // Notes the shape of a lane's new cell under the number of a walker, for `enter`.
  HWY_INLINE void read_shape(Lane lane, const Corners& corners, std::size_t walker) {
    const auto corner = [&](int k) CODIMS_INLINE_LAMBDA { return &points_[corners[k]].at.x; };
    const Quad a = difference(corner(1), corner(0));
    const Quad b = difference(corner(2), corner(0));
    const Quad c = difference(corner(3), corner(0));
    hn::Store(a, narrow, edges_[0][walker]);
    hn::Store(b, narrow, edges_[1][walker]);
    hn::Store(c, narrow, edges_[2][walker]);
    hn::Store(move_origin(lane, corner(0)), narrow, samples_[walker]);
  }

  // Work that is best done for all walkers before `enter`, or for all lanes before `weigh`.
  void prepare_walkers(std::size_t /*count*/) const {}
  void prepare_lanes(std::size_t /*count*/) const {}

  // For a vector's worth of walkers, which are these lanes. Returns the weights of their samples.
  HWY_INLINE Vector enter(std::size_t walker, const Lane* lanes) {
    // Edges are scaled by a power of two, so that volumes stay within the range of a float.
    const Vector scale = hn::Set(wide, scale_);
    const Vector a = hn::Mul(scale, hn::Load(wide, edges_[0][walker]));
    const Vector b = hn::Mul(scale, hn::Load(wide, edges_[1][walker]));
    const Vector c = hn::Mul(scale, hn::Load(wide, edges_[2][walker]));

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
    return affine(weights_at_origin(), hn::Load(wide, samples_[walker]), by_x, by_y, by_z);
  }

  // The weights of the samples of consecutive lanes.
  HWY_INLINE Vector weigh(std::size_t lane) const {
    return affine(weights_at_origin(), samples(lane), hn::Load(wide, gradient_[0][lane]),
                  hn::Load(wide, gradient_[1][lane]), hn::Load(wide, gradient_[2][lane]));
  }

  static HWY_INLINE hn::Mask<Wide> within(Vector weights) {
    return hn::Ge(weights, hn::Set(wide, -static_cast<float>(cell_slack)));
  }

  HWY_INLINE hn::Mask<Wide> deeper_than(std::size_t lane, float depth) const {
    return hn::Ge(hn::Load(wide, weights[lane]), hn::Set(wide, depth));
  }

  Vec3 exact_weights(Lane lane, Vec3 point) const {
    const Stencil stencil = domain_.stencil(cell[lane], point);
    return {stencil.weights[1], stencil.weights[2], stencil.weights[3]};
  }

  static HWY_INLINE void read(Lane lane, const Corners& corners, const float* field,
                              Velocities& out) {
    const auto at = [&](int k) { return hn::Load(narrow, field + 4 * corners[k]); };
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

  std::array<Quads<float>, 3> gradient_{};  // of the four weights, along x, y and z
  std::array<Quads<float>, 3> edges_{};     // these two are for each walker
  Quads<float> samples_{};
  const TetDomain& domain_;
  const Tet* cells_;
  const TetDomain::Point* points_;
  float scale_;
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
