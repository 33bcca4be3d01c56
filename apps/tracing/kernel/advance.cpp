#include "apps/tracing/kernel/advance.hpp"

#include <memory>

#include "apps/tracing/kernel/adaptive.hpp"
#include "apps/tracing/kernel/boundary.hpp"
#include "apps/tracing/kernel/itinerary.hpp"

// Lanes need vectors of four floats, of a size known to the compiler. So the fallback for CPUs
// without SIMD is the emulated vector and not the scalar.
#define HWY_BROKEN_EMU128 0
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/tracing/kernel/advance.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, so that each target gets its own copy.
#include "apps/tracing/kernel/brick_lanes-inl.hpp"
#include "apps/tracing/kernel/grid_sampler-inl.hpp"
#include "apps/tracing/kernel/mesh_sampler-inl.hpp"
#include "apps/tracing/kernel/snapshots-inl.hpp"
#include "apps/tracing/kernel/tet_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// Steps the particles in its lanes together. When one stops or pauses, the next takes its lane.
// Between steps, each lane's sample is at its position and its time.
template <class Sampler>
class Packet {
 public:
  Packet(const FlowField& flow, const Course& course, std::span<Particle> particles,
         std::span<Vec3> trails)
      : lanes_(flow, course.dt),
        flow_(flow),
        course_(course),
        particles_(particles),
        trails_(trails) {}

  void run() {
    while (count_ < max_lanes && board_next(count_)) ++count_;
    while (count_ > 0) {
      step();
      ++tick_;
      if (!trails_.empty()) {
        for (Lane lane = 0; lane < count_; ++lane) {
          if (!riders_[lane].halted) *riders_[lane].trail++ = lanes_.position.get(lane);
        }
      }
      if (tick_ >= next_due_) attend();
    }
  }

 private:
  struct Rider {
    Particle* particle;
    Vec3* trail;
    std::int64_t pause_step;
    std::int64_t due;  // the tick at which its stint ends
    bool halted;       // it has stopped within this step, and the particle is up to date
  };

  static constexpr bool unsteady = decltype(Sampler::snapshots)::count > 1;

  void step() {
    lanes_.begin_step(count_);
    if (course_.method == Method::euler) return finish_step<true>(1);
    stage<true>(1, 0.5);
    stage<false>(2, 0.5, true);
    stage<false>(2, 1);
    finish_step<false>(1.0 / 6);
  }

  // Adds the velocities at the samples to the sum, and samples next where they lead in `reach` of
  // a step.
  template <bool first>
  HWY_INLINE void stage(float weight, double reach, bool same_time = false) {
    const Vector times = hn::Set(wide, weight);
    const Vector duration = hn::Set(wide, static_cast<float>(reach * course_.dt));
    const std::size_t count = count_;
    for (std::size_t lane = 0; lane < count; lane += lanes_per_vector) {
      const Vector k = slope(lane);
      hn::Store(first ? k : hn::MulAdd(times, k, hn::Load(wide, sum_[lane])), wide, sum_[lane]);
      hn::Store(hn::Mul(duration, k), wide, lanes_.offset[lane]);
    }
    for (const Lane lane : lanes_.follow_offsets(count)) rescue_sample(lane, reach);
    if (!same_time) set_times(reach);
  }

  // Adds the last velocities to the sum, and moves by `share` of it. Positions are doubles, so
  // only the increments are rounded to floats.
  template <bool first>
  HWY_INLINE void finish_step(double share) {
    const auto duration = hn::Set(doubles, share * course_.dt);
    const std::size_t count = count_;
    auto at_rest = hn::FirstN(wide, 0);
    for (std::size_t lane = 0; lane < count; lane += lanes_per_vector) {
      const Vector sum = first ? slope(lane) : hn::Add(slope(lane), hn::Load(wide, sum_[lane]));
      hn::Store(sum, wide, sum_[lane]);
      hn::Store(hn::Zero(wide), wide, lanes_.offset[lane]);
      if constexpr (!unsteady) {
        const Vector any =
            hn::Or(hn::Or(hn::Broadcast<0>(sum), hn::Broadcast<1>(sum)), hn::Broadcast<2>(sum));
        at_rest = hn::Or(at_rest, hn::Eq(any, hn::Zero(wide)));
      }
    }
    for (std::size_t i = 0; i < 4 * count; i += hn::MaxLanes(doubles)) {
      const auto before = hn::Load(doubles, &lanes_.position.values[i]);
      const auto sum = hn::PromoteTo(doubles, hn::Load(demoted, &sum_.values[i]));
      const auto after = hn::MulAdd(duration, sum, before);
      hn::Store(before, doubles, &position_before_.values[i]);
      hn::Store(after, doubles, &lanes_.position.values[i]);
    }
    if (!hn::AllFalse(wide, at_rest)) halt_stagnant();
    for (const Lane lane : lanes_.follow_positions(count)) rescue_position(lane);
    if (first) set_times(1);
  }

  HWY_INLINE Vector slope(std::size_t lane) const {
    const Vector velocity = lanes_.velocity(lane);
    return unsteady ? hn::Mul(velocity, hn::Load(wide, pace_quads_[lane])) : velocity;
  }

  double time_of(Lane lane) const {
    return course_.time_after(start_time_[lane], static_cast<double>(step_of(lane)));
  }

  std::int64_t step_of(Lane lane) const {
    return static_cast<std::int64_t>(step_at_tick_0_[lane]) + tick_;
  }

  // Rounds as Course::time_after does.
  HWY_INLINE void set_times(double reach) {
    if constexpr (unsteady) {
      const auto tick = hn::Set(doubles, static_cast<double>(tick_));
      const auto dt = hn::Set(doubles, course_.dt);
      const auto times_of = [&](std::size_t lane) CODIMS_INLINE_LAMBDA {
        const auto steps =
            hn::Add(hn::Add(hn::LoadU(doubles, &step_at_tick_0_[lane]), tick),
                    hn::Mul(hn::Set(doubles, reach), hn::LoadU(doubles, &pace_[lane])));
        return hn::Add(hn::LoadU(doubles, &start_time_[lane]), hn::Mul(steps, dt));
      };
      lanes_.snapshots.set_times(count_, times_of,
                                 [&](Lane lane) { lanes_.snapshots_changed(lane); });
    }
  }

  Move move_of(Lane lane, Vec3 from, Vec3 to, double reach) const {
    return {lanes_.cell_before(lane, from), from, to, time_of(lane),
            reach * pace_[lane] * course_.dt};
  }

  // A stage that would sample outside the domain samples as near as the particle could get.
  HWY_NOINLINE void rescue_sample(Lane lane, double reach) {
    const Vec3 from = lanes_.position.get(lane);
    const Vec3 to = from + lanes_.offset.get(lane);
    if (!is_finite(to)) halt(lane, from, Status::bad_value);
    if (riders_[lane].halted) return lanes_.place(lane, lanes_.cell_before(lane, from), from);
    const Arrival arrival = travel(flow_, move_of(lane, from, to, reach));
    lanes_.place(lane, arrival.cell, arrival.point);
  }

  HWY_NOINLINE void rescue_position(Lane lane) {
    const Move move = move_of(lane, position_before_.get(lane), lanes_.position.get(lane), 1);
    if (!is_finite(move.to)) halt(lane, move.from, Status::bad_value);
    if (riders_[lane].halted) return;
    const Arrival arrival = travel(flow_, move);
    if (!arrival.left) {
      lanes_.position.set(lane, arrival.point);
      return lanes_.place(lane, arrival.cell, arrival.point);
    }
    halt(lane, move.from, Status::left_domain);
    const Arrival exit = refine_exit(flow_, move, arrival);
    Particle& particle = *riders_[lane].particle;
    particle.cell = exit.face;
    if (arrival.fraction == 0) return;
    particle.point = exit.point;
    particle.time += exit.fraction * move.duration;
    ++particle.step;
    if (!trails_.empty()) *riders_[lane].trail = exit.point;
  }

  HWY_NOINLINE void halt_stagnant() {
    for (Lane lane = 0; lane < count_; ++lane) {
      if (sum_.get(lane) == Vec3{}) halt(lane, position_before_.get(lane), Status::stagnant);
    }
  }

  // Stops a particle where it was before this step.
  void halt(Lane lane, Vec3 point, Status status) {
    Rider& rider = riders_[lane];
    if (std::exchange(rider.halted, true)) return;
    *rider.particle = {
        point, start_time_[lane], time_of(lane), step_of(lane), lanes_.cell_before(lane, point),
        status};
    next_due_ = rider.due = tick_;
  }

  // Brings a lane's particle up to date after a step.
  void write_back(Lane lane) {
    if (riders_[lane].halted) return;
    Particle& particle = *riders_[lane].particle;
    particle.point = lanes_.position.get(lane);
    particle.cell = lanes_.cell_of(lane);
    particle.step = step_of(lane);
    particle.time = time_of(lane);
    if (pace_[lane] < 1) {
      particle.time = flow_.timeline().finish(course_.dt);
      particle.status = Status::out_of_time;
    }
  }

  // Gives each lane whose stint has ended a new one, or else another particle, or else gives it up.
  HWY_NOINLINE void attend() {
    next_due_ = INT64_MAX;
    for (Lane lane = count_; lane-- > 0;) {
      if (riders_[lane].due > tick_) {
        next_due_ = std::min(next_due_, riders_[lane].due);
        continue;
      }
      write_back(lane);
      if (board(lane, riders_[lane]) || board_next(lane)) continue;
      // The last lane moves down. It has been attended to, so it may not have stepped yet.
      if (--count_ != lane) {
        if (step_of(count_) != riders_[count_].particle->step) write_back(count_);
        board(lane, riders_[count_]);
      }
      if constexpr (unsteady) lanes_.snapshots.vacate(count_);
    }
  }

  bool board_next(Lane lane) {
    while (boarded_ < particles_.size()) {
      const std::size_t i = boarded_++;
      Particle& particle = particles_[i];
      Vec3* const trail = trails_.empty() ? nullptr : &trails_[i * course_.window];
      if (!board(lane, {&particle, trail, course_.pause_after(particle.step)})) continue;
      const Particle& later = particles_[std::min(i + 4, particles_.size() - 1)];
      if (later.cell != no_cell) lanes_.expect(lane, later.cell);
      return true;
    }
    return false;
  }

  // False if the particle has no steps to take.
  bool board(Lane lane, Rider rider) {
    Particle& particle = *rider.particle;
    const Stint stint = next_stint(flow_.timeline(), course_, rider.pause_step, particle);
    if (stint.steps == 0) return false;
    rider.due = tick_ + std::min(stint.steps, INT64_MAX - tick_);
    next_due_ = std::min(next_due_, rider.due);
    riders_[lane] = rider;
    start_time_[lane] = particle.start_time;
    step_at_tick_0_[lane] = static_cast<double>(particle.step - tick_);
    pace_[lane] = stint.pace;
    std::fill_n(pace_quads_[lane], 4, static_cast<float>(stint.pace));
    lanes_.position.set(lane, particle.point);
    if constexpr (unsteady) lanes_.snapshots.set_time(lane, time_of(lane));
    lanes_.place(lane, particle.cell, particle.point);
    return true;
  }

  Sampler lanes_;
  Quads<float> sum_{};  // of this step's velocities so far, with their Runge-Kutta weights
  Quads<float> pace_quads_{};
  Quads<double> position_before_{};
  PerLane<double> start_time_{};
  PerLane<double> step_at_tick_0_{};
  PerLane<double> pace_{};
  PerLane<Rider> riders_{};
  Lane count_ = 0;
  std::int64_t tick_ = 0;  // steps that the packet has taken
  std::int64_t next_due_ = INT64_MAX;
  std::size_t boarded_ = 0;
  const FlowField& flow_;
  Course course_;
  std::span<Particle> particles_;
  std::span<Vec3> trails_;
};

template <class Snapshots>
void advance_through(const FlowField& flow, const Course& course, std::span<Particle> particles,
                     std::span<Vec3> trails) {
  if (dynamic_cast<const GridDomain*>(&flow.domain()) != nullptr) {
    std::make_unique<Packet<GridSampler<Snapshots>>>(flow, course, particles, trails)->run();
  } else if (dynamic_cast<const BrickDomain*>(&flow.domain()) != nullptr) {
    std::make_unique<Packet<MeshSampler<BrickLanes, Snapshots>>>(flow, course, particles, trails)
        ->run();
  } else {
    std::make_unique<Packet<MeshSampler<TetLanes, Snapshots>>>(flow, course, particles, trails)
        ->run();
  }
}

void advance_particles(const FlowField& flow, const Course& course, std::span<Particle> particles,
                       std::span<Vec3> trails) {
  if (flow.timeline().steady()) {
    advance_through<SteadySnapshots>(flow, course, particles, trails);
  } else {
    advance_through<UnsteadySnapshots>(flow, course, particles, trails);
  }
}

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace codims::tracing {

HWY_EXPORT(advance_particles);

void advance(const FlowField& flow, const Course& course, std::span<Particle> particles,
             std::span<Vec3> trails) {
  if (course.method == Method::rk45) return advance_adaptively(flow, course, particles, trails);
  HWY_DYNAMIC_DISPATCH(advance_particles)(flow, course, particles, trails);
}

}  // namespace codims::tracing
#endif
