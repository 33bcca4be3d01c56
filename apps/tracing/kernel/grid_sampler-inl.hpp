#if defined(CODIMS_TRACING_GRID_SAMPLER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_GRID_SAMPLER_INL
#undef CODIMS_TRACING_GRID_SAMPLER_INL
#else
#define CODIMS_TRACING_GRID_SAMPLER_INL
#endif

#include <hwy/cache_control.h>

#include <span>

#include "apps/tracing/field/flow_field.hpp"
#include "apps/tracing/field/grid_domain.hpp"
#include "apps/tracing/kernel/grid_cell-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// Samples a uniform grid for every lane of a packet, with the same members as MeshSampler. A lane
// keeps the velocities of its cell too, but finds the next one by arithmetic and not by walking.
template <class Snapshots>
class GridSampler : public Places {
 public:
  GridSampler(const FlowField& flow, double dt)
      : Places(), snapshots(flow, dt), domain_(static_cast<const GridDomain&>(flow.domain())) {
    for (std::size_t a = 0; a < 3; ++a) {
      const GridDomain::Axis& axis = domain_.axes()[a];
      strides_[a] = 3 * axis.stride;
      last_cell_[a] = static_cast<float>(axis.cells - 1);
      origin_[a] = origin_[a + 4] = domain_.origin()[a];
      diagonal_[a] = diagonal_[a + 4] = axis.gradient[a];
      for (std::size_t k = 0; k < 3; ++k) gradient_[k][a] = static_cast<float>(axis.gradient[k]);
      narrow_diagonal_[a] = gradient_[a][a];
      aligned_ &= axis.gradient[(a + 1) % 3] == 0 && axis.gradient[(a + 2) % 3] == 0;
    }
  }

  HWY_INLINE Vector velocity(std::size_t lane) const {
    const Vector weights = hn::Load(wide, weights_[lane]);
    return snapshots.blend(lane, [&](std::size_t snapshot) CODIMS_INLINE_LAMBDA {
      return evaluate(coefficients_[snapshot], lane, weights);
    });
  }

  HWY_INLINE hn::Mask<Wide> clear_of_faces(std::size_t /*lane*/) const {
    return hn::FirstN(wide, hn::MaxLanes(wide));
  }

  HWY_NOINLINE std::span<const Lane> follow_offsets(std::size_t count) {
    std::size_t strays = 0;
    std::size_t lost = 0;
    const auto stays = [&](Lane lane) CODIMS_INLINE_LAMBDA {
      const Location sample = locate(lane);
      const auto same = hn::Eq(sample.cell, hn::Load(wide, cell_[lane]));
      hn::Store(sample.cell, wide, cell_[lane]);
      hn::Store(sample.weights, wide, weights_[lane]);
      return same;
    };
    for_each_stray(count, stays, [&](Lane lane) CODIMS_INLINE_LAMBDA {
      if (HWY_UNLIKELY(!enter_cell(lane))) lost_[lost++] = lane;
      strays_[strays++] = lane;
#pragma GCC unroll 2
      for (std::size_t k = 0; k < Snapshots::count; ++k) prefetch(corner(lane, k));
    });
    for (std::size_t i = 0; i < strays; ++i) snapshots_changed(strays_[i]);
    return {lost_.data(), lost};
  }

  HWY_INLINE std::span<const Lane> follow_positions(std::size_t count) {
    for (std::size_t lane = 0; lane < count; lane += lanes_per_vector) split_positions(lane);
    return follow_offsets(count);
  }

  void place(Lane lane, CellIndex /*cell*/, Vec3 point) {
    offset.set(lane, point - position.get(lane));
    const std::size_t block = lane % lanes_per_vector;
    split_positions(lane - block);
    const Location sample = locate(lane - block);
    store_block(sample.cell, block, cell_[lane]);
    store_block(sample.weights, block, weights_[lane]);
    enter_cell(lane);
    snapshots_changed(lane);
  }

  HWY_INLINE void note_site(Lane lane, CellSite& site) const {
    site.cell = first_value_[lane] / 3;
    std::copy_n(weights_[lane], 4, site.at.begin());
  }

  HWY_INLINE void visit(Lane lane, const CellSite& site) {
    first_value_[lane] = 3 * site.cell;
    std::copy_n(site.at.begin(), 4, weights_[lane]);
    snapshots_changed(lane);
  }

  HWY_INLINE void snapshots_changed(Lane lane) {
#pragma GCC unroll 2
    for (std::size_t k = 0; k < Snapshots::count; ++k)
      read_grid_cell(corner(lane, k), strides_, lane, coefficients_[k]);
  }

  // Asks for the memory that a particle will need which is soon to follow the one in `lane`.
  void expect(Lane lane, CellIndex cell) const {
    for (std::size_t k = 0; k < Snapshots::count; ++k)
      prefetch(snapshots.field(lane, k) + 3 * cell);
  }

  void begin_step(std::size_t /*count*/) const {}
  CellIndex cell_before(Lane /*lane*/, Vec3 point) const { return domain_.nearest_cell(point); }
  CellIndex cell_of(Lane lane) const { return domain_.nearest_cell(position.get(lane)); }

  Snapshots snapshots;

 private:
  struct Location {
    Vector cell;
    Vector weights;
  };

  // Into whole cells and the rest, so that a float loses nothing on a large or distant grid.
  HWY_INLINE void split_positions(std::size_t lane) {
    alignas(64) std::array<double, 4 * lanes_per_vector> sheared;
    if (HWY_UNLIKELY(!aligned_)) {
      for (std::size_t i = 0; i < sheared.size(); ++i) {
        sheared[i] = i % 4 == 3 ? 0 : domain_.index_of(position.get(lane + i / 4), i % 4);
      }
    }
#pragma GCC unroll 2
    for (std::size_t i = 0; i < sheared.size(); i += hn::MaxLanes(doubles)) {
      const auto from_origin =
          hn::Sub(hn::Load(doubles, position[lane] + i), hn::Load(doubles, &origin_[i % 8]));
      const auto index = aligned_ ? hn::Mul(from_origin, hn::Load(doubles, &diagonal_[i % 8]))
                                  : hn::Load(doubles, &sheared[i]);
      const auto whole = hn::Floor(index);
      hn::Store(hn::DemoteTo(demoted, whole), demoted, whole_[lane] + i);
      hn::Store(hn::DemoteTo(demoted, hn::Sub(index, whole)), demoted, rest_[lane] + i);
    }
  }

  // As if the grid had no bounds.
  HWY_INLINE Location locate(std::size_t lane) const {
    const auto by = [](const std::array<float, 4>& quad)
                        CODIMS_INLINE_LAMBDA { return hn::LoadDup128(wide, quad.data()); };
    const Vector rest = hn::Load(wide, rest_[lane]);
    const Vector offsets = hn::Load(wide, offset[lane]);
    const Vector sample =
        aligned_ ? hn::MulAdd(offsets, by(narrow_diagonal_), rest)
                 : affine(rest, offsets, by(gradient_[0]), by(gradient_[1]), by(gradient_[2]));
    const Vector jump = hn::Floor(sample);
    return {hn::Add(hn::Load(wide, whole_[lane]), jump), hn::Sub(sample, jump)};
  }

  // False if the sample is outside the grid.
  HWY_INLINE bool enter_cell(Lane lane) {
    const Quad cell = hn::Load(narrow, cell_[lane]);
    const auto in_grid =
        hn::And(hn::Ge(cell, hn::Zero(narrow)), hn::Le(cell, hn::Load(narrow, last_cell_.data())));
    const bool found = HWY_LIKELY(hn::AllTrue(narrow, in_grid)) || move_to_surface(lane);
    const auto along = [&](int a) {
      return static_cast<std::int64_t>(cell_[lane][a]) * strides_[a];
    };
    first_value_[lane] = along(0) + along(1) + along(2);
    return found;
  }

  // True if the sample was on it already, up to rounding.
  HWY_NOINLINE bool move_to_surface(Lane lane) {
    bool near = true;
    for (std::size_t a = 0; a < 3; ++a) {
      const float beyond = cell_[lane][a];
      cell_[lane][a] = beyond > 0 ? std::min(beyond, last_cell_[a]) : 0;
      const float weight = (beyond - cell_[lane][a]) + weights_[lane][a];
      weights_[lane][a] = std::clamp(weight, 0.0F, 1.0F);
      near &= std::abs(weight - weights_[lane][a]) <= cell_slack;
    }
    return near;
  }

  HWY_INLINE void prefetch(const float* corner) const {
    const auto row = [corner](std::int64_t shift) CODIMS_INLINE_LAMBDA {
      hwy::Prefetch(corner + shift);
      hwy::Prefetch(corner + shift + 6);
    };
    row(0);
    row(strides_[1]);
    row(strides_[2]);
    row(strides_[1] + strides_[2]);
  }

  const float* corner(Lane lane, std::size_t snapshot) const {
    return snapshots.field(lane, snapshot) + first_value_[lane];
  }

  // A lane's position is whole + rest, and its sample cell + weights, in cells along each axis.
  Quads<float> whole_{};
  Quads<float> rest_{};
  Quads<float> cell_{};
  Quads<float> weights_{};
  PerLane<std::int64_t> first_value_{};  // of the cell's lowest corner, in a snapshot
  std::array<Trilinear, Snapshots::count> coefficients_{};
  LaneList strays_{};
  LaneList lost_{};

  alignas(64) std::array<double, 8> origin_{};  // these two hold their quad twice
  alignas(64) std::array<double, 8> diagonal_{};
  alignas(16) std::array<std::array<float, 4>, 3> gradient_{};  // of the indices, along x, y and z
  alignas(16) std::array<float, 4> narrow_diagonal_{};
  alignas(16) std::array<float, 4> last_cell_{};
  std::array<std::int64_t, 3> strides_{};  // in floats
  bool aligned_ = true;  // with x, y and z, so that the diagonal is all of the gradient
  const GridDomain& domain_;
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
