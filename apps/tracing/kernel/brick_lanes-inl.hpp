#if defined(CODIMS_TRACING_BRICK_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_BRICK_LANES_INL
#undef CODIMS_TRACING_BRICK_LANES_INL
#else
#define CODIMS_TRACING_BRICK_LANES_INL
#endif

#include <hwy/cache_control.h>

#include "apps/tracing/field/brick_domain.hpp"
#include "apps/tracing/kernel/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// The largest of each block, in all of its places.
template <class V>
HWY_INLINE V block_max(V v) {
  const V pairs = hn::Max(v, hn::Shuffle2301(v));
  return hn::Max(pairs, hn::Shuffle1032(pairs));
}

// A brick's weights are r, s, t, and the depth behind side 3. This is how far each is out of range.
template <class D>
HWY_INLINE hn::Vec<D> excess(D d, hn::Vec<D> weights) {
  alignas(16) static constexpr std::array<float, 4> highest{1, 1, 1, 1e30F};
  return hn::Max(hn::Neg(weights), hn::Sub(weights, hn::LoadDup128(d, highest.data())));
}

// Finds the coordinates of samples in bricks by Newton's method. It always starts from the middle,
// so that a result does not depend on where the particle was before. Each step starts within the
// cube, since the polynomial folds over beyond it.
struct BrickInverter {
  // Of the brick less the sample; the constant term is the only one that changes within a cell.
  Trilinear terms;
  Quads<float> slant;  // as slant_of, and then 0 if the brick is flat or else 1
  Quads<float> taper;  // in a pyramid, 1 for r and s; otherwise 0
  Quads<float> guess;

  // Each step is one long chain of operations, so all lanes take one before any takes the next.
  HWY_INLINE void approach(std::size_t count) {
    for (std::size_t i = 0; i < count; i += lanes_per_vector) {
      const Vector middle = hn::Set(wide, 0.5F);
      hn::Store(in_cube(step(i, middle)), wide, guess[i]);
    }
    for (std::size_t i = 0; i < count; i += lanes_per_vector) {
      hn::Store(in_cube(step(i, hn::Load(wide, guess[i]))), wide, guess[i]);
    }
  }

  // The weights for a vector's worth of bricks, or NaN where there is no telling.
  HWY_INLINE Vector finish(std::size_t i) const {
    const Vector at = hn::Load(wide, guess[i]);
    const Vector next = step(i, at);
    const Vector weights = weights_at(i, next);
    const auto open = unsettled(i, weights, hn::Sub(in_cube(next), at), last_correction);
    if (HWY_LIKELY(hn::AllFalse(wide, open))) return weights;
    alignas(64) std::array<float, hn::MaxLanes(wide)> more;
    hn::Store(in_cube(next), wide, more.data());
    persist(i, more.data());
    return hn::IfThenElse(open, hn::Load(wide, more.data()), weights);
  }

  // In a flat brick, t counts for nothing.
  HWY_INLINE Vector without_depth(std::size_t i, Vector v) const {
    return hn::IfThenElse(place_is(2), hn::Mul(v, hn::Broadcast<3>(hn::Load(wide, slant[i]))), v);
  }

 private:
  // The error that remains after a correction is about its square.
  static constexpr float last_correction = 1e-3F;
  static constexpr int most_extra_steps = 6;

  // An apex has no tangents.
  static HWY_INLINE Vector in_cube(Vector at) {
    alignas(16) static constexpr std::array<float, 4> highest{1, 1, 1 - last_correction / 2, 1};
    return hn::Min(hn::Max(at, hn::Zero(wide)), hn::LoadDup128(wide, highest.data()));
  }

  HWY_INLINE Vector step(std::size_t i, Vector at) const {
    const auto term = [&](int k) CODIMS_INLINE_LAMBDA { return hn::Load(wide, terms[k][i]); };
    const Vector r = hn::Broadcast<0>(at);
    const Vector s = hn::Broadcast<1>(at);
    const Vector t = hn::Broadcast<2>(at);
    const Vector twist = hn::MulAdd(t, term(7), term(3));
    const Vector a = hn::MulAdd(s, twist, hn::MulAdd(t, term(5), term(1)));
    const Vector b_at_0 = hn::MulAdd(t, term(6), term(2));
    const Vector b = hn::MulAdd(r, twist, b_at_0);
    const Vector c =
        hn::MulAdd(s, hn::MulAdd(r, term(7), term(6)), hn::MulAdd(r, term(5), term(4)));
    const Vector miss = hn::MulAdd(r, a, hn::MulAdd(s, b_at_0, hn::MulAdd(t, term(4), term(0))));

    // Cramer's rule. The four dot products are summed together, into one block.
    const Vector across = turned_cross(b, c);
    const Vector around = turned_cross(a, miss);
    const Vector for_r = hn::Mul(turn(across), miss);
    const Vector for_s = hn::Mul(turn(around), c);
    const Vector for_t = hn::Mul(turn(around), hn::Neg(b));
    const Vector volume = hn::Mul(turn(across), a);
    const Vector low_rt = hn::InterleaveLower(wide, for_r, for_t);
    const Vector low_sv = hn::InterleaveLower(wide, for_s, volume);
    const Vector sums = hn::Add(hn::Add(hn::InterleaveLower(wide, low_rt, low_sv),
                                        hn::InterleaveUpper(wide, low_rt, low_sv)),
                                hn::InterleaveLower(wide, hn::InterleaveUpper(wide, for_r, for_t),
                                                    hn::InterleaveUpper(wide, for_s, volume)));
    const Vector upright = hn::Xor(sums, hn::And(hn::Broadcast<3>(sums), hn::SignBit(wide)));
    const Vector size = hn::Broadcast<3>(upright);

    // A pyramid is nearly linear in r and s times its width there, 1 - t, so the step is taken in
    // those. Beyond the apex the width stays positive, and r and s still point to the nearest side.
    const Vector tapers = hn::Load(wide, taper[i]);
    const Vector width = hn::NegMulAdd(tapers, t, hn::Set(wide, 1));
    const Vector after =
        hn::Max(hn::MulAdd(tapers, hn::Broadcast<2>(upright), hn::Mul(size, width)),
                hn::Mul(size, hn::Set(wide, 1e-6F)));
    return hn::Sub(at, hn::Div(hn::Mul(upright, width), after));
  }

  HWY_INLINE Vector weights_at(std::size_t i, Vector at) const {
    const Vector parts = hn::Mul(at, hn::Load(wide, slant[i]));
    const Vector depth = hn::Sub(hn::Sub(hn::Set(wide, 1), hn::Broadcast<0>(parts)),
                                 hn::Add(hn::Broadcast<1>(parts), hn::Broadcast<2>(parts)));
    return hn::IfThenElse(place_is(3), depth, without_depth(i, at));
  }

  // A sample that is well outside needs only a direction.
  HWY_INLINE hn::Mask<Wide> unsettled(std::size_t i, Vector weights, Vector change,
                                      float tolerance) const {
    const Vector size = hn::IfThenZeroElse(place_is(3), hn::Abs(without_depth(i, change)));
    const Vector outside = hn::Mul(hn::Set(wide, 0.25F), block_max(excess(wide, weights)));
    return hn::Gt(block_max(size), hn::Max(outside, hn::Set(wide, tolerance)));
  }

  // For distorted bricks. The tolerance grows, since in a very thin one the error is all rounding.
  // `values` holds the guess, and gets the weights.
  HWY_NOINLINE void persist(std::size_t i, float* values) const {
    Vector at = hn::Load(wide, values);
    Vector weights = hn::Set(wide, std::numeric_limits<float>::quiet_NaN());
    auto open = hn::FirstN(wide, hn::MaxLanes(wide));
    float tolerance = last_correction;
    for (int round = 0; round < most_extra_steps && !hn::AllFalse(wide, open); ++round) {
      const Vector next = step(i, at);
      const Vector here = weights_at(i, next);
      const Vector before = std::exchange(at, in_cube(next));
      const auto still = unsettled(i, here, hn::Sub(at, before), tolerance);
      tolerance *= 1.5F;
      weights = hn::IfThenElse(hn::AndNot(still, open), here, weights);
      open = hn::And(open, still);
    }
    hn::Store(weights, wide, values);
  }
};

// The brick that each lane is in, with the same members as TetLanes.
class BrickLanes : public CellPlaces {
 public:
  using Cells = BrickDomain;
  using Velocities = Trilinear;
  using Corners = const Brick*;

  explicit BrickLanes(const BrickDomain& domain)
      : CellPlaces(),
        domain_(domain),
        cells_(domain.cells()),
        points_(domain.points()),
        scale_(std::ldexp(1.0F, -std::ilogb(domain.width()))) {
    for (std::size_t a = 0; a < 3; ++a) {
      depth_axis_[a] = static_cast<float>(scale_ * domain.depth_axis()[a]);
    }
  }

  // Moves on across the side that the sample is furthest beyond. False at the boundary.
  HWY_INLINE bool hop(Lane lane) {
    const Quad beyond = excess(narrow, hn::Load(narrow, weights[lane]));
    const unsigned furthest = bits_of(narrow, hn::Eq(beyond, block_max(beyond))) & 15;
    if (HWY_UNLIKELY(furthest == 0)) return false;
    const int place = std::countr_zero(furthest);
    const std::uint32_t next =
        cells_[cell[lane]].neighbours[place + (place < 3 && weights[lane][place] > 0 ? 3 : 0)];
    if (HWY_UNLIKELY(next == no_neighbour)) return false;
    cell[lane] = next;
    hwy::Prefetch(cells_ + next);
    return true;
  }

  HWY_INLINE void prefetch_cell(CellIndex index) const { hwy::Prefetch(cells_ + index); }
  HWY_INLINE Corners corners(Lane lane) const { return cells_ + cell[lane]; }

  HWY_INLINE void read_shape(Lane lane, Corners brick, std::size_t walker) {
    const double* const first = &points_[brick->corners[0]].at.x;
    // Scaled by a power of two, so that volumes stay within the range of a float.
    const Quad scale = hn::Set(narrow, scale_);
    expand(
        *brick,
        [&](int k) CODIMS_INLINE_LAMBDA {
          return k == 0 ? hn::Zero(narrow) : difference(&points_[brick->corners[k]].at.x, first);
        },
        [&](int k, Quad term) CODIMS_INLINE_LAMBDA {
          if (k == 0) return;
          term = hn::Mul(scale, term);
          if (k == 4) term = hn::Add(term, hn::Load(narrow, depth_axis_.data()));
          hn::Store(term, narrow, lanes_.terms[k][lane]);
          hn::Store(term, narrow, walkers_.terms[k][walker]);
        });
    const Quad slant = hn::Load(narrow, slants[brick->form].data());
    hn::Store(slant, narrow, lanes_.slant[lane]);
    hn::Store(slant, narrow, walkers_.slant[walker]);
    const Quad taper = hn::Load(narrow, tapers[brick->form].data());
    hn::Store(taper, narrow, lanes_.taper[lane]);
    hn::Store(taper, narrow, walkers_.taper[walker]);
    const Quad sample = move_origin(lane, first);
    hn::Store(hn::Mul(hn::Neg(scale), sample), narrow, walkers_.terms[0][walker]);
  }

  HWY_INLINE void prepare_walkers(std::size_t count) { walkers_.approach(count); }
  HWY_INLINE Vector enter(std::size_t walker, const Lane* /*lanes*/) const {
    return walkers_.finish(walker);
  }

  HWY_INLINE void prepare_lanes(std::size_t count) {
    const Vector scale = hn::Set(wide, -scale_);
    for (Lane lane = 0; lane < count; lane += lanes_per_vector) {
      hn::Store(hn::Mul(scale, samples(lane)), wide, lanes_.terms[0][lane]);
    }
    lanes_.approach(count);
  }
  HWY_INLINE Vector weigh(std::size_t lane) const { return lanes_.finish(lane); }

  static HWY_INLINE hn::Mask<Wide> within(Vector weights) {
    return hn::Le(excess(wide, weights), hn::Set(wide, static_cast<float>(cell_slack)));
  }

  HWY_INLINE hn::Mask<Wide> deeper_than(std::size_t lane, float depth) const {
    return hn::Le(excess(wide, hn::Load(wide, weights[lane])),
                  lanes_.without_depth(lane, hn::Set(wide, -depth)));
  }

  Vec3 exact_weights(Lane lane, Vec3 point) const { return domain_.coordinates(cell[lane], point); }

  static HWY_INLINE void read(Lane lane, Corners brick, const float* field, Velocities& out) {
    expand(
        *brick,
        [&](int k) CODIMS_INLINE_LAMBDA {
          return hn::Load(narrow, field + std::size_t{4} * brick->corners[k]);
        },
        [&](int k, Quad term) CODIMS_INLINE_LAMBDA { hn::Store(term, narrow, out[k][lane]); });
  }

  static HWY_INLINE Vector interpolate(const Velocities& v, std::size_t lane, Vector weights) {
    return evaluate(v, lane, weights);
  }

 private:
  using QuadOfForm = std::array<std::array<float, 4>, Brick::form_count>;

  alignas(16) static constexpr QuadOfForm tapers = [] {
    QuadOfForm table{};
    table[Brick::pyramid] = {1, 1, 0, 0};
    return table;
  }();

  alignas(16) static constexpr QuadOfForm slants = [] {
    QuadOfForm table{};
    for (std::size_t form = 0; form < table.size(); ++form) {
      const Vec3 slant = slant_of(static_cast<Brick::Form>(form));
      table[form] = {1, static_cast<float>(slant.y), static_cast<float>(slant.z),
                     form < Brick::square ? 1.0F : 0.0F};
    }
    return table;
  }();

  // From the values at the corners to the terms of the brick's polynomial.
  template <class ValueAt, class Store>
  static HWY_INLINE void expand(const Brick& brick, const ValueAt& value_at, const Store& store) {
    const Quad slant = hn::Load(narrow, slants[brick.form].data());
    const auto no_rs = hn::Gt(hn::Broadcast<1>(slant), hn::Zero(narrow));
    const auto linear = hn::Gt(hn::Broadcast<2>(slant), hn::Zero(narrow));
    const auto layer = [&](int k) CODIMS_INLINE_LAMBDA {
      const Quad first = value_at(k);
      const Quad third = value_at(k + 2);
      const Quad by_r = hn::Sub(value_at(k + 1), first);
      const Quad twist = hn::Sub(hn::Sub(value_at(k + 3), third), by_r);
      return std::array{first, by_r, hn::Sub(third, first), hn::IfThenZeroElse(no_rs, twist)};
    };
    const std::array low = layer(0);
    const std::array high = layer(4);
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k) {
      const Quad rise = hn::Sub(high[k], low[k]);
      store(k, low[k]);
      store(k + 4, k == 1 || k == 2 ? hn::IfThenZeroElse(linear, rise) : rise);
    }
  }

  BrickInverter lanes_{};
  BrickInverter walkers_{};  // a copy of each walker's brick, so that they fill whole vectors
  alignas(16) std::array<float, 4> depth_axis_{};
  const BrickDomain& domain_;
  const Brick* cells_;
  const BrickDomain::Point* points_;
  float scale_;
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
