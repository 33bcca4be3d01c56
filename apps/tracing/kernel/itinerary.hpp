#pragma once

#include "apps/tracing/kernel/advance.hpp"

namespace codims::tracing {

// What a particle does next.
struct Stint {
  std::int64_t steps = 0;
  double pace = 1;  // the share of dt that each takes: less for the step that ends the flow's time
};

// No steps if the particle must wait for another call, or has stopped; then it has its status.
// `pause_step` is the step at which its window ends.
Stint next_stint(const Timeline& timeline, const Course& course, std::int64_t pause_step,
                 Particle& particle);

}  // namespace codims::tracing
