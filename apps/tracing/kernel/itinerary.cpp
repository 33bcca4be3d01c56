#include "apps/tracing/kernel/itinerary.hpp"

#include <array>

namespace codims::tracing {

std::string_view status_name(Status status) {
  constexpr std::array<std::string_view, 8> names{"moving",       "done",        "left_domain",
                                                  "seed_outside", "out_of_time", "stagnant",
                                                  "bad_value",    "stopped"};
  return names[static_cast<std::size_t>(status)];
}

Particle release(const FlowField& flow, Vec3 point, double time) {
  const CellIndex cell = flow.domain().find(point);
  const Status status = cell == no_cell                ? Status::seed_outside
                        : flow.timeline().covers(time) ? Status::moving
                                                       : Status::out_of_time;
  return {point, time, time, 0, cell, status};
}

Stint next_stint(const Timeline& timeline, const Course& course, std::int64_t pause_step,
                 Particle& particle) {
  if (particle.status == Status::moving && particle.step >= course.last_step) {
    particle.status = Status::done;
  }
  if (particle.status != Status::moving) return {};
  const std::int64_t allowed = std::min(course.last_step, pause_step) - particle.step;
  if (timeline.steady()) return {allowed};

  // Counted from the start, so that rounding does not depend on where the particle last paused.
  const auto steps_until = [&](double time) { return (time - particle.start_time) / course.dt; };
  const auto taken = static_cast<double>(particle.step);
  const double total = steps_until(timeline.finish(course.dt));
  const double slop = std::clamp(timeline.tolerance() / std::abs(course.dt), 1e-6, 1e-2);
  if (total - slop <= taken) {
    particle.status = Status::out_of_time;
    return {};
  }
  const double in_reach = std::floor(steps_until(course.horizon) + slop) - taken;
  const double whole = std::floor(total + slop) - taken;
  if (allowed == 0 || in_reach < 1) return {};
  if (whole < 1) return {1, total - taken};
  return {std::min(allowed, static_cast<std::int64_t>(std::min({whole, in_reach, 1e18})))};
}

}  // namespace codims::tracing
