#if defined(CODIMS_TRACING_FIXED_STEPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_FIXED_STEPS_INL
#undef CODIMS_TRACING_FIXED_STEPS_INL
#else
#define CODIMS_TRACING_FIXED_STEPS_INL
#endif

#include "apps/tracing/kernel/packet-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// The methods rk4 and euler.
template <class Sampler>
class FixedSteps {
 public:
  explicit FixedSteps(Packet<Sampler>& packet) : packet_(packet) {}

  void tick() {
    if (packet_.course.method == Method::euler) return finish_step<true>(1);
    stage<true>(1, 0.5);
    stage<false>(2, 0.5, true);
    stage<false>(2, 1);
    finish_step<false>(1.0 / 6);
  }

 private:
  static constexpr bool unsteady = Packet<Sampler>::unsteady;

  // Adds the velocities at the samples to the sum, and samples next where they lead in `reach` of
  // a step.
  template <bool first>
  HWY_INLINE void stage(float weight, double reach, bool same_time = false) {
    Packet<Sampler>& packet = packet_;
    const Vector times = hn::Set(wide, weight);
    const Vector duration = hn::Set(wide, static_cast<float>(reach * packet.course.dt));
    for (std::size_t lane = 0, count = packet.count; lane < count; lane += lanes_per_vector) {
      const Vector k = slope(packet, lane);
      hn::Store(first ? k : hn::MulAdd(times, k, hn::Load(wide, sum_[lane])), wide, sum_[lane]);
      hn::Store(hn::Mul(duration, k), wide, packet.lanes.offset[lane]);
    }
    packet.follow_offsets(reach);
    if (!same_time) packet.set_times(reach);
  }

  // Adds the last velocities to the sum, and moves by `share` of it.
  template <bool first>
  HWY_INLINE void finish_step(double share) {
    Packet<Sampler>& packet = packet_;
    auto at_rest = hn::FirstN(wide, 0);
    for (std::size_t lane = 0, count = packet.count; lane < count; lane += lanes_per_vector) {
      const Vector k = slope(packet, lane);
      const Vector sum = first ? k : hn::Add(k, hn::Load(wide, sum_[lane]));
      hn::Store(sum, wide, sum_[lane]);
      if constexpr (!unsteady) {
        const Vector any =
            hn::Or(hn::Or(hn::Broadcast<0>(sum), hn::Broadcast<1>(sum)), hn::Broadcast<2>(sum));
        at_rest = hn::Or(at_rest, hn::Eq(any, hn::Zero(wide)));
      }
    }
    const std::span<const Lane> lost = packet.move(sum_, share * packet.course.dt);
    if (!hn::AllFalse(wide, at_rest)) halt_stagnant();
    for (const Lane lane : lost) rescue_position(lane);
    if (first) packet.set_times(1);
  }

  // Only the step that ends a flow's time has another pace than 1.
  static HWY_INLINE Vector slope(const Packet<Sampler>& packet, std::size_t lane) {
    return unsteady ? packet.paced_velocity(lane) : packet.lanes.velocity(lane);
  }

  HWY_NOINLINE void rescue_position(Lane lane) {
    const Move move = packet_.last_move(lane);
    if (!is_finite(move.to)) packet_.halt(lane, Status::bad_value);
    if (packet_.halted(lane)) return;
    const Arrival arrival = travel(packet_.flow, move);
    if (arrival.left) return packet_.leave(lane, arrival);
    packet_.put(lane, arrival.cell, arrival.point);
  }

  HWY_NOINLINE void halt_stagnant() {
    for (Lane lane = 0; lane < packet_.count; ++lane) {
      if (sum_.get(lane) == Vec3{}) packet_.halt(lane, Status::stagnant);
    }
  }

  Quads<float> sum_{};  // of this step's velocities so far, with their Runge-Kutta weights
  Packet<Sampler>& packet_;
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
