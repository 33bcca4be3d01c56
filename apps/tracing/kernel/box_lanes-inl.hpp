#if defined(CODIMS_TRACING_BOX_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_BOX_LANES_INL
#undef CODIMS_TRACING_BOX_LANES_INL
#else
#define CODIMS_TRACING_BOX_LANES_INL
#endif

#include "apps/tracing/field/grid_domain.hpp"
#include "apps/tracing/kernel/grid_cell-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// The cell of a rectilinear grid that each lane is in, with the same members as TetLanes. A lane's
// weights are how far it is along x, y and z, and then a half.
class BoxLanes : public CellPlaces {
 public:
  using Cells = GridDomain;
  using Velocities = Trilinear;
  using Corners = CellIndex;

  explicit BoxLanes(const GridDomain& domain) : CellPlaces(), domain_(domain) {
    for (std::size_t a = 0; a < 3; ++a) {
      planes_[a] = domain.planes()[a].data();
      cells_[a] = static_cast<std::uint32_t>(domain.axes()[a].cells);
      strides_[a] = 3 * domain.axes()[a].stride;
    }
  }

  // Moves on across all sides that the sample is beyond. False at the boundary.
  HWY_INLINE bool hop(Lane lane) {
    std::int64_t move = 0;
    bool inside = true;
#pragma GCC unroll 3
    for (std::size_t a = 0; a < 3; ++a) {
      const int step = static_cast<int>(weights[lane][a] > 1 + slack) -
                       static_cast<int>(weights[lane][a] < -slack);
      inside &= indices_[lane][a] + step < cells_[a];
      move += step * domain_.axes()[a].stride;
    }
    if (HWY_UNLIKELY(!inside || move == 0)) return false;
    cell[lane] += move;
    return true;
  }

  void prefetch_cell(CellIndex /*index*/) const {}
  HWY_INLINE Corners corners(Lane lane) const { return cell[lane]; }

  HWY_INLINE void read_shape(Lane lane, Corners first, std::size_t walker) {
    const auto point = static_cast<std::uint32_t>(first);
    const std::uint32_t row = point / (cells_[0] + 1);
    const std::uint32_t i = point % (cells_[0] + 1);
    const std::uint32_t j = row % (cells_[1] + 1);
    const std::uint32_t k = row / (cells_[1] + 1);
    indices_[lane] = {i, j, k};
    alignas(32) const std::array<double, 4> low{planes_[0][i], planes_[1][j], planes_[2][k], 0};
    alignas(32) const std::array<double, 4> high{planes_[0][i + 1], planes_[1][j + 1],
                                                 planes_[2][k + 1], 1};
    const Quad scale = hn::Div(hn::Set(narrow, 1), difference(high.data(), low.data()));
    hn::Store(scale, narrow, scales_[lane]);
    hn::Store(hn::Mul(scale, move_origin(lane, low.data())), narrow, entered_[walker]);
  }

  void prepare_walkers(std::size_t /*count*/) const {}
  void prepare_lanes(std::size_t /*count*/) const {}

  HWY_INLINE Vector enter(std::size_t walker, const Lane* /*lanes*/) const {
    return with_half(hn::Load(wide, entered_[walker]));
  }
  HWY_INLINE Vector weigh(std::size_t lane) const {
    return with_half(hn::Mul(hn::Load(wide, scales_[lane]), samples(lane)));
  }

  static HWY_INLINE hn::Mask<Wide> within(Vector weights) { return inside_by(weights, -slack); }
  HWY_INLINE hn::Mask<Wide> deeper_than(std::size_t lane, float depth) const {
    return inside_by(hn::Load(wide, weights[lane]), depth);
  }

  Vec3 exact_weights(Lane lane, Vec3 point) const {
    const auto [x, y, z] = domain_.fractions(cell[lane], point);
    return {x, y, z};
  }

  HWY_INLINE void read(Lane lane, Corners first, const float* field, Velocities& out) const {
    read_grid_cell(field + 3 * first, strides_, lane, out);
  }

  static HWY_INLINE Vector interpolate(const Velocities& v, std::size_t lane, Vector weights) {
    return evaluate(v, lane, weights);
  }

 private:
  static constexpr auto slack = static_cast<float>(cell_slack);

  static HWY_INLINE Vector with_half(Vector xyz) {
    return hn::IfThenElse(place_is(3), hn::Set(wide, 0.5F), xyz);
  }
  static HWY_INLINE hn::Mask<Wide> inside_by(Vector weights, float depth) {
    return hn::And(hn::Ge(weights, hn::Set(wide, depth)),
                   hn::Le(weights, hn::Set(wide, 1 - depth)));
  }

  Quads<float> scales_{};   // one over the cell's size along each axis
  Quads<float> entered_{};  // the weights of each walker
  PerLane<std::array<std::uint32_t, 3>> indices_{};
  std::array<const double*, 3> planes_{};
  std::array<std::uint32_t, 3> cells_{};
  std::array<std::int64_t, 3> strides_{};  // in floats
  const GridDomain& domain_;
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
