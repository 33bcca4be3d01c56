#if defined(CODIMS_TRACING_MESH_SAMPLER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_MESH_SAMPLER_INL
#undef CODIMS_TRACING_MESH_SAMPLER_INL
#else
#define CODIMS_TRACING_MESH_SAMPLER_INL
#endif

#include <bit>
#include <span>

#include "apps/tracing/field/flow_field.hpp"
#include "apps/tracing/kernel/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// Samples a mesh for every lane of a packet. Each lane keeps the shape and the velocities of its
// cell, so most samples touch no other memory. Lanes whose samples stray from their cells then
// walk to their new cells together, which overlaps their cache misses.
template <class CellLanes, class Snapshots>
class MeshSampler : public CellLanes {
 public:
  MeshSampler(const FlowField& flow, double dt)
      : CellLanes(static_cast<const typename CellLanes::Cells&>(flow.domain())),
        snapshots(flow, dt) {}

  // The velocities at the samples of a vector's worth of consecutive lanes.
  HWY_INLINE Vector velocity(std::size_t lane) const {
    const Vector weights = hn::Load(wide, this->weights[lane]);
    return snapshots.blend(lane, [&](std::size_t snapshot) CODIMS_INLINE_LAMBDA {
      return CellLanes::interpolate(velocities_[snapshot], lane, weights);
    });
  }

  // Whether these samples are so far inside their cells that any walk to them would end there.
  HWY_INLINE hn::Mask<Wide> clear_of_faces(std::size_t lane) const {
    return this->deeper_than(lane, static_cast<float>(100 * cell_slack));
  }

  // Follows the samples of the first `count` lanes to their new offsets. Returns the lanes that
  // could not walk there, which must then be placed.
  HWY_NOINLINE std::span<const Lane> follow_offsets(std::size_t count) {
    std::size_t walking = 0;
    std::size_t lost = 0;
    int hops = 0;
    const auto walk_on = [&](Lane lane) CODIMS_INLINE_LAMBDA {
      if (HWY_LIKELY(hops < max_hops && this->hop(lane))) {
        walkers_[walking++] = lane;
      } else {
        lost_[lost++] = lane;
      }
    };
    const auto stays = [&](Lane lane) CODIMS_INLINE_LAMBDA {
      const Vector weights = this->weigh(lane);
      hn::Store(weights, wide, this->weights[lane]);
      return CellLanes::within(weights);
    };
    this->prepare_lanes(count);
    for_each_stray(count, stays, walk_on);
    while (walking > 0) {
      ++hops;
      const std::size_t hopped = std::exchange(walking, 0);
      for (std::size_t i = 0; i < hopped; ++i) read_cell(i);
      fill_last_vector(hopped);
      this->prepare_walkers(hopped);
      for_each_stray(
          hopped, [&](std::size_t i) CODIMS_INLINE_LAMBDA { return enter_cells(i); },
          [&](std::size_t i) CODIMS_INLINE_LAMBDA { walk_on(walkers_[i]); });
    }
    return {lost_.data(), lost};
  }

  // The same, after the positions have changed too.
  HWY_INLINE std::span<const Lane> follow_positions(std::size_t count) {
    for (std::size_t i = 0; i < 4 * count; i += hn::MaxLanes(doubles)) {
      const auto local = hn::Sub(hn::Load(doubles, &this->position.values[i]),
                                 hn::Load(doubles, &this->origin.values[i]));
      hn::Store(hn::DemoteTo(demoted, local), demoted, &this->local.values[i]);
    }
    return follow_offsets(count);
  }

  // Puts a lane's sample at a point that is known to be in `cell`. The lane's state is then the
  // same as if it had walked there.
  void place(Lane lane, CellIndex cell, Vec3 point) {
    this->cell[lane] = cell;
    this->offset.set(lane, point - this->position.get(lane));
    walkers_[0] = lane;
    read_cell(0);
    fill_last_vector(1);
    this->prepare_walkers(1);
    if ((full_blocks(enter_cells(0)) & 1) == 0) {
      this->weights.set(lane, this->exact_weights(lane, point));
    }
  }

  HWY_INLINE void note_site(Lane lane, CellSite& site) const {
    site.cell = this->cell[lane];
    std::copy_n(this->weights[lane], 4, site.at.begin());
  }

  // Only the lane's velocity is valid after this.
  HWY_INLINE void visit(Lane lane, const CellSite& site) {
    this->cell[lane] = site.cell;
    std::copy_n(site.at.begin(), 4, this->weights[lane]);
    snapshots_changed(lane);
  }

  // Asks for the memory that a particle will need which is soon to follow the one in `lane`.
  void expect(Lane /*lane*/, CellIndex cell) const { this->prefetch_cell(cell); }

  void begin_step(std::size_t count) {
    std::copy_n(this->cell.begin(), count, cell_before_.begin());
  }

  HWY_INLINE void snapshots_changed(Lane lane) { read_velocities(lane, this->corners(lane)); }

  // The cell of the point at which the lane began its step, and between steps, of its position.
  CellIndex cell_before(Lane lane, Vec3 /*point*/) const { return cell_before_[lane]; }
  CellIndex cell_of(Lane lane) const { return this->cell[lane]; }

  Snapshots snapshots;

 private:
  // A walk that is longer than this may be going in circles.
  static constexpr int max_hops = 32;

  HWY_INLINE void read_velocities(Lane lane, const typename CellLanes::Corners& corners) {
#pragma GCC unroll 2
    for (std::size_t k = 0; k < Snapshots::count; ++k) {
      CellLanes::read(lane, corners, snapshots.field(lane, k), velocities_[k]);
    }
  }

  HWY_INLINE void read_cell(std::size_t walker) {
    const Lane lane = walkers_[walker];
    const typename CellLanes::Corners corners = this->corners(lane);
    this->read_shape(lane, corners, walker);
    read_velocities(lane, corners);
  }

  // What is computed for the places after the last walker goes to a lane that is never used.
  HWY_INLINE void fill_last_vector(std::size_t walkers) {
    std::fill_n(&walkers_[walkers], lanes_per_vector - 1, max_lanes);
  }

  // For a vector's worth of walkers whose cells have been read: whether they are there.
  HWY_INLINE hn::Mask<Wide> enter_cells(std::size_t walker) {
    std::array<Lane, lanes_per_vector> lanes;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < lanes_per_vector; ++i) lanes[i] = walkers_[walker + i];
    const Vector weights = this->enter(walker, lanes.data());
    scatter(weights, this->weights, lanes.data());
    return CellLanes::within(weights);
  }

  std::array<typename CellLanes::Velocities, Snapshots::count> velocities_{};
  PerLane<CellIndex> cell_before_{};
  std::array<Lane, max_lanes + lanes_per_vector> walkers_{};
  LaneList lost_{};
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
