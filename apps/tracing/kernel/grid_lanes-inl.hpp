#if defined(CODIMS_TRACING_GRID_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_GRID_LANES_INL
#undef CODIMS_TRACING_GRID_LANES_INL
#else
#define CODIMS_TRACING_GRID_LANES_INL
#endif

#include <hwy/cache_control.h>

#include "apps/tracing/field/grid_domain.hpp"
#include "apps/tracing/kernel/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// The grid cell that each lane is in, with the same members as TetLanes. A lane's weights say how
// far its sample is along each axis of the cell.
class GridLanes : public Places {
 public:
  using Cells = GridDomain;

  // The coefficients of 1, x, y, xy, z, xz, yz and xyz.
  using Velocities = std::array<Quads<float>, 8>;

  explicit GridLanes(const GridDomain& domain) : Places(), domain_(domain) {
    const Vec3 corner = domain.origin();
    grid_origin_ = {corner.x, corner.y, corner.z};
    for (std::size_t a = 0; a < 3; ++a) {
      const GridDomain::Axis& axis = domain.axes()[a];
      steps_[a] = {axis.step.x, axis.step.y, axis.step.z};
      strides_[a] = axis.stride;
      last_index_[a] = static_cast<std::int32_t>(axis.cells - 1);
      for (std::size_t k = 0; k < 3; ++k) gradient_[k][a] = static_cast<float>(axis.gradient[k]);
      diagonal_[a] = gradient_[a][a];
      aligned_ &= axis.gradient[(a + 1) % 3] == 0 && axis.gradient[(a + 2) % 3] == 0;
    }
  }

  void put(Lane lane, CellIndex to) {
    const GridDomain::Indices at = domain_.indices_of(to);
    for (std::size_t a = 0; a < 3; ++a) indices_[lane][a] = static_cast<std::int32_t>(at[a]);
  }

  HWY_INLINE bool hop(Lane lane) {
    constexpr hn::RebindToSigned<Narrow> integers;
    const auto from = hn::Load(integers, indices_[lane]);
    const Quad jump = hn::Min(hn::Floor(hn::Load(narrow, weights[lane])), hn::Set(narrow, 1e6F));
    const auto to = hn::Clamp(hn::Add(from, hn::ConvertTo(integers, jump)), hn::Zero(integers),
                              hn::Load(integers, last_index_.data()));
    hn::Store(to, integers, indices_[lane]);
    return !hn::AllTrue(integers, hn::Eq(from, to));
  }

  void prefetch(Lane /*lane*/) const {}

  HWY_INLINE void prefetch(Lane lane, const float* field) const {
    const float* first = field + 3 * cell[lane];
    const auto row = [&](std::int64_t point) {
      hwy::Prefetch(first + 3 * point);
      hwy::Prefetch(first + 3 * point + 6);
    };
    row(0);
    row(strides_[1]);
    row(strides_[2]);
    row(strides_[1] + strides_[2]);
  }

  HWY_INLINE Vector enter(const Lane* lanes) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < lanes_per_vector; ++i) {
      const std::int32_t* at = indices_[lanes[i]];
      cell[lanes[i]] = at[0] * strides_[0] + at[1] * strides_[1] + at[2] * strides_[2];
      for (std::size_t k = 0; k < 4; k += hn::MaxLanes(doubles)) {
        const auto along = [&](std::size_t a, hn::Vec<Doubles> from) {
          return hn::MulAdd(hn::Set(doubles, at[a]), hn::Load(doubles, &steps_[a][k]), from);
        };
        hn::Store(along(2, along(1, along(0, hn::Load(doubles, &grid_origin_[k])))), doubles,
                  origin[lanes[i]] + k);
      }
    }
    return weigh(0, rebase(lanes));
  }

  HWY_INLINE Vector weigh(std::size_t /*lane*/, Vector sample) const {
    if (aligned_) return hn::Mul(sample, hn::LoadDup128(wide, diagonal_.data()));
    const auto by = [&](int k) { return hn::LoadDup128(wide, gradient_[k].data()); };
    return affine(hn::Zero(wide), sample, by(0), by(1), by(2));
  }

  static HWY_INLINE hn::Mask<Wide> within(Vector weights) {
    const Vector from_centre = hn::Abs(hn::Sub(weights, hn::Set(wide, 0.5F)));
    return hn::Le(from_centre, hn::Set(wide, static_cast<float>(0.5 + cell_slack)));
  }

  Vec3 exact_weights(Lane lane, Vec3 point) const {
    const std::array<double, 3> along = domain_.fractions(cell[lane], point);
    return {along[0], along[1], along[2]};
  }

  // The spare of each quad takes a value of the next point, which nothing reads.
  HWY_INLINE void read(Lane lane, const float* field, Velocities& out) const {
    const auto along_x = [&](std::int64_t point) {
      const Quad low = hn::LoadU(narrow, field + 3 * point);
      return Terms{low, hn::Sub(hn::LoadU(narrow, field + 3 * (point + strides_[0])), low)};
    };
    const auto store = [&](int k, Terms terms) {
      hn::Store(terms.constant, narrow, out[k][lane]);
      hn::Store(terms.by_x, narrow, out[k + 1][lane]);
    };
    const std::int64_t point = cell[lane];
    const Terms near = along_x(point);
    const Terms far = along_x(point + strides_[2]);
    const Terms near_by_y = change(near, along_x(point + strides_[1]));
    const Terms far_by_y = change(far, along_x(point + strides_[1] + strides_[2]));
    store(0, near);
    store(2, near_by_y);
    store(4, change(near, far));
    store(6, change(near_by_y, far_by_y));
  }

  static HWY_INLINE Vector interpolate(const Velocities& v, std::size_t lane, Vector weights) {
    const auto line = [&](int k) {
      return hn::MulAdd(hn::Broadcast<0>(weights), hn::Load(wide, v[k + 1][lane]),
                        hn::Load(wide, v[k][lane]));
    };
    const auto plane = [&](int k) {
      return hn::MulAdd(hn::Broadcast<1>(weights), line(k + 2), line(k));
    };
    return hn::MulAdd(hn::Broadcast<2>(weights), plane(4), plane(0));
  }

 private:
  struct Terms {
    Quad constant;
    Quad by_x;
  };

  static HWY_INLINE Terms change(Terms from, Terms to) {
    return {hn::Sub(to.constant, from.constant), hn::Sub(to.by_x, from.by_x)};
  }

  Quads<std::int32_t> indices_{};
  alignas(32) std::array<double, 4> grid_origin_{};
  alignas(32) std::array<std::array<double, 4>, 3> steps_{};
  alignas(16) std::array<std::array<float, 4>, 3> gradient_{};  // of the weights, along x, y and z
  alignas(16) std::array<float, 4> diagonal_{};
  bool aligned_ = true;  // with x, y and z, so that the diagonal is all of the gradient
  alignas(16) std::array<std::int32_t, 4> last_index_{};
  std::array<std::int64_t, 3> strides_{};
  const GridDomain& domain_;
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
