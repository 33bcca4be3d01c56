#pragma once

#include <codims/batch.hpp>
#include <vector>

#include "apps/tracing/kernel/advance.hpp"

// The rows that the tracer carries from wave to wave: one for each particle.
namespace codims::tracing::state {

enum Position : std::uint8_t {
  seed,  // the particle's row in its cohort
  part_id,
  point,
  start_time,
  time,
  step,
  cell,  // no_cell until the particle is first advanced
  status,
  first_carried,
};

// From the input of a trace node.
Batch of_seeds(const Batch& seeds);

std::vector<Particle> particles_of(const Batch& rows);
Batch with_particles(Batch rows, std::span<const Particle> particles);

// Takes the columns on all threads.
void reorder(Batch& rows, std::span<const Row> order);

}  // namespace codims::tracing::state
