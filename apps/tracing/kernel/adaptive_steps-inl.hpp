#if defined(CODIMS_TRACING_ADAPTIVE_STEPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CODIMS_TRACING_ADAPTIVE_STEPS_INL
#undef CODIMS_TRACING_ADAPTIVE_STEPS_INL
#else
#define CODIMS_TRACING_ADAPTIVE_STEPS_INL
#endif

#include <fmt/core.h>

#include <codims/error.hpp>

#include "apps/tracing/kernel/packet-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

// The method rk45. Each step of dt is made of as many Dormand-Prince steps as the tolerance calls
// for, and in a tick each lane tries one of its own length. Their length starts from dt each time,
// so a particle carries no more state than with the other methods.
template <class Sampler>
class AdaptiveSteps {
 public:
  explicit AdaptiveSteps(Packet<Sampler>& packet)
      : packet_(packet), width_(packet.flow.domain().width()) {}

  void tick() {
    Packet<Sampler>& packet = packet_;
    const std::size_t count = packet.count;
    for (std::size_t stage = 1; stage < stages - 1; ++stage) {
      take_slopes(stage, static_cast<float>(packet.course.dt), packet.lanes.offset);
      packet.follow_offsets(stage_times[stage]);
      packet.set_times(stage_times[stage]);
    }
    take_slopes(stages - 1, 1, mean_slope_);
    std::fill_n(settled_.begin(), count, false);
    for (const Lane lane : packet.move(mean_slope_, packet.course.dt)) rescue(lane);
    take_slopes(stages, 1, error_);
    for (Lane lane = 0; lane < count; ++lane) {
      if (!settled_[lane]) judge(lane);
    }
  }

 private:
  // The last stage is at the result. The row after it weighs the error.
  static constexpr std::size_t stages = 7;
  static constexpr std::array<double, stages + 1> stage_times{0,       1.0 / 5, 3.0 / 10, 4.0 / 5,
                                                              8.0 / 9, 1,       1,        0};

  // Of each later slope less the first, which leaves nothing to round in a uniform flow. The first
  // slope then has the stage's time as its weight.
  static constexpr std::array<std::array<double, stages - 1>, stages + 1> stage_weights{{
      {},
      {},
      {9.0 / 40},
      {-56.0 / 15, 32.0 / 9},
      {-25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
      {-355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
      {0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
      {0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40},
  }};

  static constexpr int most_attempts = 100'000;

  // An error that is less than this share of a move is the rounding of its velocities.
  static constexpr double rounding = 3e-8;

  // A move that leaves, or meets a bad value, is believed once it is this share of the domain's
  // width.
  static constexpr double short_move = 1e-3;

  // Notes the slopes at the samples, and gives `scale` times the blend of all so far for a stage.
  HWY_NOINLINE void take_slopes(std::size_t stage, float scale, Quads<float>& blend) {
    const Packet<Sampler>& packet = packet_;
    std::array<float, stages> weights{static_cast<float>(stage_times[stage])};
    std::copy_n(stage_weights[stage].begin(), stage - 1, weights.begin() + 1);
    for (std::size_t lane = 0, count = packet.count; lane < count; lane += lanes_per_vector) {
      Vector slope = packet.paced_velocity(lane);
      if (stage > 1) slope = hn::Sub(slope, hn::Load(wide, slopes_[0][lane]));
      hn::Store(slope, wide, slopes_[stage - 1][lane]);
      Vector sum = hn::Zero(wide);
      for (std::size_t k = stage; k-- > 0;) {
        sum = hn::MulAdd(hn::Set(wide, weights[k]), hn::Load(wide, slopes_[k][lane]), sum);
      }
      hn::Store(hn::Mul(hn::Set(wide, scale), sum), wide, blend[lane]);
    }
  }

  HWY_NOINLINE void rescue(Lane lane) {
    const Move move = packet_.last_move(lane);
    settled_[lane] = true;
    if (!is_finite(move.to)) return avoid_bad_value(lane);
    const Arrival arrival = travel(packet_.flow, move);
    if (!arrival.left) {
      settled_[lane] = false;
      packet_.put(lane, arrival.cell, arrival.point);
    } else if (length(move.to - move.from) > short_move * width_) {
      retry(lane, 0.25);
    } else {
      packet_.leave(lane, arrival);
    }
  }

  HWY_INLINE void judge(Lane lane) {
    const double allowed = packet_.course.tolerance * width_ / std::abs(packet_.course.dt);
    const Vec3 slope = slopes_[0].get(lane);
    const Vec3 miss = error_.get(lane);
    const double squared_error =
        dot(miss, miss) / (allowed * allowed + rounding * rounding * dot(slope, slope));
    if (!Packet<Sampler>::unsteady && slope == Vec3{} && packet_.delay(lane) == 0) {
      packet_.halt(lane, Status::stagnant);
    } else if (!(squared_error <= 1 && packet_.delay(lane) == 0)) {
      adapt(lane, squared_error);
    }
  }

  HWY_NOINLINE void adapt(Lane lane, double squared_error) {
    if (!is_finite(error_.get(lane))) return avoid_bad_value(lane);
    const double pace = packet_.pace(lane);
    if (squared_error <= 1 && pace >= packet_.rest(lane)) return packet_.complete(lane);
    const double factor = std::clamp(0.85 * std::pow(squared_error, -0.1), 0.2, 4.0);
    if (squared_error > 1) return retry(lane, factor);
    go_on(lane, pace, factor, packet_.lanes.cell_of(lane), packet_.lanes.position.get(lane));
  }

  void avoid_bad_value(Lane lane) {
    const double reach = length(slopes_[0].get(lane)) * std::abs(packet_.course.dt);
    if (std::isfinite(reach) && reach > short_move * width_) return retry(lane, 0.25);
    packet_.halt(lane, Status::bad_value);
  }

  void retry(Lane lane, double factor) {
    const Move move = packet_.last_move(lane);
    go_on(lane, 0, factor, move.cell, move.from);
  }

  void go_on(Lane lane, double gain, double factor, CellIndex cell, Vec3 point) {
    if (packet_.delay(lane) == most_attempts) {
      throw Error(ErrorKind::query,
                  fmt::format("rk45 needs more than {} steps within one dt of {}", most_attempts,
                              packet_.course.dt),
                  "give a smaller dt, or a larger tolerance");
    }
    packet_.postpone(lane, gain, factor * packet_.pace(lane), cell, point);
  }

  // Velocities times the lane's pace: at the first stage, and at each other less that.
  std::array<Quads<float>, stages> slopes_{};
  Quads<float> mean_slope_{};
  Quads<float> error_{};     // of the mean slope
  PerLane<bool> settled_{};  // the lane needs no verdict in this tick
  Packet<Sampler>& packet_;
  double width_;
};

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
