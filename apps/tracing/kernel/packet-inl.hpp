#if defined(CODIMS_TRACING_PACKET_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_PACKET_INL
#undef CODIMS_TRACING_PACKET_INL
#else
#define CODIMS_TRACING_PACKET_INL
#endif

#include "apps/tracing/kernel/boundary.hpp"
#include "apps/tracing/kernel/itinerary.hpp"
#include "apps/tracing/kernel/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// The particles that step together. When one stops or pauses, the next takes its lane. A method
// moves them: in each tick, every lane takes a step of dt, or else tries a part of one. Between
// ticks, each lane's sample is at its position and its time.
template <class Sampler>
class Packet {
 public:
  static constexpr bool unsteady = decltype(Sampler::snapshots)::count > 1;

  Packet(const FlowField& flow, const Course& course, std::span<Particle> particles,
         std::span<Vec3> trails, std::span<CellSite> sites)
      : lanes(flow, course.dt),
        flow(flow),
        course(course),
        particles_(particles),
        trails_(trails),
        sites_(sites) {}

  template <class Steps>
  void run(Steps& method) {
    while (count < max_lanes && board_next(count)) ++count;
    while (count > 0) {
      if (!sites_.empty()) {
        for (Lane lane = 0; lane < count; ++lane) {
          if (riders_[lane].delay == 0) lanes.note_site(lane, *riders_[lane].site);
        }
      }
      lanes.begin_step(count);
      method.tick();
      ++tick_;
      if (!trails_.empty()) {
        for (Lane lane = 0; lane < count; ++lane) {
          Rider& rider = riders_[lane];
          if (rider.halted || rider.delay > 0) continue;
          *rider.trail++ = lanes.position.get(lane);
          if (rider.site != nullptr) ++rider.site;
        }
      }
      if (tick_ >= next_due_) attend();
    }
  }

  // For a vector's worth of lanes: the velocities at their samples, times their paces.
  HWY_INLINE Vector paced_velocity(std::size_t lane) const {
    return hn::Mul(lanes.velocity(lane), hn::Load(wide, pace_quads_[lane]));
  }

  // Samples next at the lanes' offsets, which are `reach` of the way through this tick.
  HWY_INLINE void follow_offsets(double reach) {
    for (const Lane lane : lanes.follow_offsets(count)) rescue_sample(lane, reach);
  }

  // Moves by `duration` times the velocities, and returns the lanes that could not walk there.
  // Positions are doubles, so only the increments are rounded to floats.
  HWY_INLINE std::span<const Lane> move(const Quads<float>& velocities, double duration) {
    const std::size_t lanes_in_use = count;
    for (std::size_t lane = 0; lane < lanes_in_use; lane += lanes_per_vector) {
      hn::Store(hn::Zero(wide), wide, lanes.offset[lane]);
    }
    for (std::size_t i = 0; i < 4 * lanes_in_use; i += hn::MaxLanes(doubles)) {
      const auto before = hn::Load(doubles, &lanes.position.values[i]);
      const auto velocity = hn::PromoteTo(doubles, hn::Load(demoted, &velocities.values[i]));
      hn::Store(before, doubles, &position_before_.values[i]);
      hn::Store(hn::MulAdd(hn::Set(doubles, duration), velocity, before), doubles,
                &lanes.position.values[i]);
    }
    return lanes.follow_positions(lanes_in_use);
  }

  // Rounds as Course::time_after does.
  HWY_INLINE void set_times(double reach) {
    if constexpr (unsteady) {
      const auto tick = hn::Set(doubles, static_cast<double>(tick_));
      const auto dt = hn::Set(doubles, course.dt);
      const auto times_of = [&](std::size_t lane) CODIMS_INLINE_LAMBDA {
        const auto load = [lane](const PerLane<double>& values)
                              CODIMS_INLINE_LAMBDA { return hn::LoadU(doubles, &values[lane]); };
        const auto part = hn::MulAdd(hn::Set(doubles, reach), load(pace_), load(elapsed_));
        const auto steps = hn::Add(hn::Add(load(step_at_tick_0_), tick), part);
        return hn::Add(load(start_time_), hn::Mul(steps, dt));
      };
      lanes.snapshots.set_times(count, times_of, [&](Lane lane) { lanes.snapshots_changed(lane); });
    }
  }

  // The straight line that a lane has just moved along.
  Move last_move(Lane lane) const {
    return move_of(lane, position_before_.get(lane), lanes.position.get(lane), 1);
  }

  void put(Lane lane, CellIndex cell, Vec3 point) {
    lanes.position.set(lane, point);
    lanes.place(lane, cell, point);
  }

  // Stops a particle where it was before this step.
  void halt(Lane lane, Status status) {
    Rider& rider = riders_[lane];
    if (std::exchange(rider.halted, true)) return;
    if (rider.delay == 0) write_back_start(lane);
    rider.particle->status = status;
    next_due_ = rider.due = tick_;
  }

  // Stops a particle where its last move crosses the boundary.
  void leave(Lane lane, const Arrival& arrival) {
    const Move move = last_move(lane);
    halt(lane, Status::left_domain);
    const Arrival exit = refine_exit(flow, move, arrival);
    Particle& particle = *riders_[lane].particle;
    particle.cell = exit.face;
    const bool was_there = arrival.fraction == 0 && elapsed_[lane] == 0;
    if (!was_there || particle.step > 0) particle.point = exit.point;
    if (was_there) return;
    particle.time = move.time + exit.fraction * move.duration;
    ++particle.step;
    if (!trails_.empty()) *riders_[lane].trail = exit.point;
  }

  bool halted(Lane lane) const { return riders_[lane].halted; }

  // The share of dt that a lane takes in this tick, and that it has left of its step.
  double pace(Lane lane) const { return pace_[lane]; }
  double rest(Lane lane) const { return riders_[lane].pace - elapsed_[lane]; }

  // The ticks that a lane has spent on its step before this one.
  std::int64_t delay(Lane lane) const { return riders_[lane].delay; }

  // Has a lane go on with its step in the next tick, at another pace. It has got `gain` of dt
  // further, to this point.
  void postpone(Lane lane, double gain, double pace, CellIndex cell, Vec3 point) {
    Rider& rider = riders_[lane];
    if (rider.delay++ == 0) write_back_start(lane);
    elapsed_[lane] += gain;
    resume(lane, time_of(lane), std::min(pace, rest(lane)), cell, point);
    --step_at_tick_0_[lane];
    ++rider.due;
  }

  // Ends a step that was postponed.
  void complete(Lane lane) {
    riders_[lane].delay = 0;
    elapsed_[lane] = 0;
    const double time = time_after(lane, riders_[lane].pace);
    resume(lane, time, riders_[lane].pace, lanes.cell_of(lane), lanes.position.get(lane));
  }

  Sampler lanes;
  Lane count = 0;
  const FlowField& flow;
  const Course course;

 private:
  struct Rider {
    Particle* particle;
    Vec3* trail;
    CellSite* site;
    std::int64_t pause_step;
    std::int64_t due;    // the tick at which its stint ends
    double pace;         // of its stint
    std::int64_t delay;  // unless this is 0, the particle is as it was before this step
    bool halted;         // it has stopped within this step, and the particle is up to date
  };

  std::int64_t step_of(Lane lane) const {
    return static_cast<std::int64_t>(step_at_tick_0_[lane]) + tick_;
  }
  double time_after(Lane lane, double share_of_step) const {
    return course.time_after(start_time_[lane], static_cast<double>(step_of(lane)) + share_of_step);
  }
  double time_of(Lane lane) const { return time_after(lane, elapsed_[lane]); }

  Move move_of(Lane lane, Vec3 from, Vec3 to, double reach) const {
    return {lanes.cell_before(lane, from), from, to, time_of(lane),
            reach * pace_[lane] * course.dt};
  }

  // A stage that would sample outside the domain samples as near as the particle could get. One
  // that is not finite stays at the start, and the velocity that caused it spoils the whole move.
  HWY_NOINLINE void rescue_sample(Lane lane, double reach) {
    const Vec3 from = lanes.position.get(lane);
    const Vec3 to = from + lanes.offset.get(lane);
    if (!is_finite(to)) return lanes.place(lane, lanes.cell_before(lane, from), from);
    const Arrival arrival = travel(flow, move_of(lane, from, to, reach));
    lanes.place(lane, arrival.cell, arrival.point);
  }

  HWY_NOINLINE void resume(Lane lane, double time, double pace, CellIndex cell, Vec3 point) {
    pace_[lane] = pace;
    std::fill_n(pace_quads_[lane], 4, static_cast<float>(pace));
    if constexpr (unsteady) lanes.snapshots.set_time(lane, time);
    put(lane, cell, point);
  }

  // Gives a lane's particle the state from which its last move began.
  void write_back_start(Lane lane) {
    const Move move = last_move(lane);
    *riders_[lane].particle = {move.from,     start_time_[lane], move.time,
                               step_of(lane), move.cell,         Status::moving};
  }

  // Brings a lane's particle up to date after a step.
  void write_back(Lane lane) {
    if (riders_[lane].halted) return;
    Particle& particle = *riders_[lane].particle;
    particle.point = lanes.position.get(lane);
    particle.cell = lanes.cell_of(lane);
    particle.step = step_of(lane);
    particle.time = time_of(lane);
    if (riders_[lane].pace < 1) {
      particle.time = flow.timeline().finish(course.dt);
      particle.status = Status::out_of_time;
    }
  }

  // Gives each lane whose stint has ended a new one, or else another particle, or else gives it up.
  HWY_NOINLINE void attend() {
    next_due_ = INT64_MAX;
    for (Lane lane = count; lane-- > 0;) {
      if (riders_[lane].due > tick_) {
        next_due_ = std::min(next_due_, riders_[lane].due);
        continue;
      }
      write_back(lane);
      if (board(lane, riders_[lane]) || board_next(lane)) continue;
      // The last lane moves down. It has been attended to, so it may not have stepped yet.
      if (--count != lane) {
        if (step_of(count) != riders_[count].particle->step) write_back(count);
        board(lane, riders_[count]);
      }
      if constexpr (unsteady) lanes.snapshots.vacate(count);
    }
  }

  bool board_next(Lane lane) {
    while (boarded_ < particles_.size()) {
      const std::size_t i = boarded_++;
      Particle& particle = particles_[i];
      Vec3* const trail = trails_.empty() ? nullptr : &trails_[i * course.window];
      CellSite* const site = sites_.empty() ? nullptr : &sites_[i * (course.window + 1)];
      if (!board(lane, {&particle, trail, site, course.pause_after(particle.step)})) continue;
      const Particle& later = particles_[std::min(i + 4, particles_.size() - 1)];
      if (later.cell != no_cell) lanes.expect(lane, later.cell);
      return true;
    }
    return false;
  }

  // False if the particle has no steps to take.
  bool board(Lane lane, Rider rider) {
    Particle& particle = *rider.particle;
    const Stint stint = next_stint(flow.timeline(), course, rider.pause_step, particle);
    if (stint.steps == 0) return false;
    rider.due = tick_ + std::min(stint.steps, INT64_MAX / 2);
    rider.pace = stint.pace;
    rider.delay = 0;
    next_due_ = std::min(next_due_, rider.due);
    riders_[lane] = rider;
    start_time_[lane] = particle.start_time;
    step_at_tick_0_[lane] = static_cast<double>(particle.step - tick_);
    elapsed_[lane] = 0;
    resume(lane, time_of(lane), stint.pace, particle.cell, particle.point);
    return true;
  }

  Quads<float> pace_quads_{};
  Quads<double> position_before_{};
  PerLane<double> start_time_{};
  PerLane<double> step_at_tick_0_{};
  PerLane<double> elapsed_{};  // of the lane's step, before this tick, as a share of dt
  PerLane<double> pace_{};
  PerLane<Rider> riders_{};
  std::int64_t tick_ = 0;
  std::int64_t next_due_ = INT64_MAX;
  std::size_t boarded_ = 0;
  std::span<Particle> particles_;
  std::span<Vec3> trails_;
  std::span<CellSite> sites_;
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
