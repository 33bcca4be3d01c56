#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "apps/tracing/field/flow_field.hpp"

namespace codims::tracing {

// Particles step together in packets: enough to overlap their cache misses, and few enough to stay
// in the first-level cache.
inline constexpr std::size_t max_lanes = 128;

enum class Method : std::uint8_t { rk4, euler, rk45 };

enum class Status : std::uint8_t {
  moving,
  done,
  left_domain,
  seed_outside,
  out_of_time,
  stagnant,
  bad_value,
  stopped,
};

std::string_view status_name(Status status);

// All that a particle's future depends on.
struct Particle {
  Vec3 point;
  double start_time;
  double time;  // Course::time_after its steps, unless its last step was cut short
  std::int64_t step;
  CellIndex cell;  // once it has left the domain, the FaceIndex of its way out
  Status status;
};

// How particles move, and how far one call takes them.
struct Course {
  double dt;
  Method method = Method::rk4;
  std::int64_t last_step = 1;           // a particle that has taken this many steps is done
  std::int64_t window = INT64_MAX;      // the most steps that a particle takes in one call
  std::int64_t pause_step = INT64_MAX;  // no particle goes beyond this step
  double horizon = std::copysign(Box::far, dt);  // no step that ends after this time is taken
  double tolerance = 1e-7;  // of rk45: the error of a step, as a share of the domain's width

  // A product and not a running sum, so that times do not drift.
  double time_after(double start_time, double steps) const { return start_time + steps * dt; }

  // The step at which a call ends for a particle that enters it at this one.
  std::int64_t pause_after(std::int64_t step) const {
    return step + std::min(window, pause_step - step);
  }
};

// Where a step began: a cell, and the cell's own coordinates. Other fields are sampled there with
// no search.
struct CellSite {
  CellIndex cell;
  std::array<float, 4> at;
};

// A particle at step 0, which may have stopped already.
Particle release(const FlowField& flow, Vec3 point, double time);

// Moves each particle until it stops or reaches the end of the window or the horizon. The result
// for a particle does not depend on the others, or on how its steps are divided among calls.
// If `trails` is not empty, trails[i * window + k] gets particle i's point after k + 1 more steps.
// If `sites` is not empty either, sites[i * (window + 1) + k] gets the site of its point after k
// more steps, or for its last point one with no cell.
void advance(const FlowField& flow, const Course& course, std::span<Particle> particles,
             std::span<Vec3> trails = {}, std::span<CellSite> sites = {});

}  // namespace codims::tracing
