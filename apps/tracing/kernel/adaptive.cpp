#include "apps/tracing/kernel/adaptive.hpp"

#include <fmt/core.h>

#include <codims/error.hpp>

#include "apps/tracing/kernel/boundary.hpp"
#include "apps/tracing/kernel/itinerary.hpp"

namespace codims::tracing {
namespace {

constexpr std::size_t stages = 7;
using StageWeights = std::array<double, stages>;

// The last stage is at the result, and is the first of the next step.
constexpr StageWeights stage_times{0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1};
constexpr std::array<StageWeights, stages> stage_weights{{
    {},
    {1.0 / 5},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
}};
constexpr StageWeights error_weights{71.0 / 57600,      0,          -71.0 / 16695, 71.0 / 1920,
                                     -17253.0 / 339200, 22.0 / 525, -1.0 / 40};

constexpr int most_attempts = 100'000;

// A move that leaves, or meets a bad value, is believed once it is this share of the domain's
// width.
constexpr double short_move = 1e-3;

class DormandPrince {
 public:
  DormandPrince(const FlowField& flow, const Course& course)
      : flow_(flow), course_(course), width_(flow.domain().width()) {}

  // Leaves the particle where it was if it cannot move. False unless it took the whole step.
  bool step(Particle& particle, double duration) {
    Move move{particle.cell, particle.point, {}, particle.time, duration};
    slopes_[0] = velocity(move.cell, move.from, move.time);
    if (!is_finite(slopes_[0])) return halt(particle, Status::bad_value);
    if (slopes_[0] == Vec3{} && flow_.timeline().steady()) return halt(particle, Status::stagnant);

    double elapsed = 0;
    for (int attempts = 0; attempts < most_attempts; ++attempts) {
      const bool is_last = std::abs(move.duration) >= std::abs(duration - elapsed);
      if (is_last) move.duration = duration - elapsed;
      const std::optional<Arrival> arrival = attempt(move);
      if (!arrival || arrival->left) {
        const double reach =
            arrival ? length(move.to - move.from) : length(slopes_[0]) * std::abs(move.duration);
        if (reach <= short_move * width_) {
          return arrival ? leave(particle, move, *arrival) : halt(particle, Status::bad_value);
        }
        move.duration /= 4;
        continue;
      }
      const double error =
          std::abs(move.duration) * length(blend(error_weights)) / (course_.tolerance * width_);
      if (error <= 1) {
        if (is_last) return arrive(particle, *arrival);
        elapsed += move.duration;
        move = {arrival->cell, arrival->point, {}, particle.time + elapsed, move.duration};
        slopes_[0] = slopes_.back();
      }
      move.duration *= std::clamp(0.85 * std::pow(error, -0.2), 0.2, 4.0);
    }
    throw Error(
        ErrorKind::query,
        fmt::format("rk45 needs more than {} steps within one dt of {}", most_attempts, course_.dt),
        "give a smaller dt, or a larger tolerance");
  }

 private:
  Vec3 velocity(CellIndex cell, Vec3 point, double time) {
    const Timeline timeline = flow_.timeline();
    const std::size_t index = timeline.steady() ? 0 : timeline.interval_at(time, course_.dt);
    if (index != std::exchange(held_index_, index)) held_ = flow_.interval(index);
    return held_.at(flow_.domain().stencil(cell, point), time);
  }

  Vec3 blend(const StageWeights& weights) const {
    Vec3 sum{};
    for (std::size_t i = 0; i < stages; ++i) {
      if (weights[i] != 0) sum = sum + weights[i] * slopes_[i];
    }
    return sum;
  }

  // Sets where the move goes. Nothing if it meets a value that is not finite.
  std::optional<Arrival> attempt(Move& move) {
    Arrival arrival{};
    for (std::size_t i = 1; i < stages; ++i) {
      move.to = move.from + move.duration * blend(stage_weights[i]);
      if (!is_finite(move.to)) return std::nullopt;
      const double elapsed = stage_times[i] * move.duration;
      arrival = travel(flow_, {move.cell, move.from, move.to, move.time, elapsed});
      slopes_[i] = velocity(arrival.cell, arrival.point, move.time + elapsed);
      if (!is_finite(slopes_[i])) return std::nullopt;
    }
    return arrival;
  }

  static bool halt(Particle& particle, Status status) {
    particle.status = status;
    return false;
  }

  bool arrive(Particle& particle, const Arrival& arrival) const {
    particle.point = arrival.point;
    particle.cell = arrival.cell;
    particle.time = course_.time_after(particle.start_time, static_cast<double>(++particle.step));
    return true;
  }

  bool leave(Particle& particle, const Move& move, const Arrival& arrival) const {
    const Arrival exit = refine_exit(flow_, move, arrival);
    if (arrival.fraction > 0 || move.from != particle.point) {
      particle.point = exit.point;
      particle.time = move.time + exit.fraction * move.duration;
      ++particle.step;
    }
    particle.cell = exit.face;
    return halt(particle, Status::left_domain);
  }

  const FlowField& flow_;
  const Course& course_;
  double width_;
  std::array<Vec3, stages> slopes_{};
  std::size_t held_index_ = SIZE_MAX;
  Interval held_;
};

}  // namespace

void advance_adaptively(const FlowField& flow, const Course& course, std::span<Particle> particles,
                        std::span<Vec3> trails) {
  DormandPrince method(flow, course);
  for (std::size_t i = 0; i < particles.size(); ++i) {
    Particle& particle = particles[i];
    const std::int64_t first = particle.step;
    const std::int64_t pause_step = course.pause_after(first);
    for (;;) {
      const Stint stint = next_stint(flow.timeline(), course, pause_step, particle);
      if (stint.steps == 0) break;
      const std::int64_t taken = particle.step - first;
      if (method.step(particle, stint.pace * course.dt) && stint.pace < 1) {
        particle.time = flow.timeline().finish(course.dt);
        particle.status = Status::out_of_time;
      }
      if (!trails.empty()) trails[i * course.window + taken] = particle.point;
    }
  }
}

}  // namespace codims::tracing
