#include "apps/tracing/install.hpp"

#include "apps/tracing/picture/draw_paths.hpp"
#include "apps/tracing/programs/programs.hpp"
#include "apps/tracing/programs/tally.hpp"
#include "apps/tracing/seeds/generators.hpp"

namespace codims {

void install_tracing(Registry& registry) {
  tracing::add_particles(registry);
  tracing::add_seed_shapes(registry);
  tracing::add_seed_patch(registry);
  tracing::add_tally(registry);
  tracing::add_draw_paths(registry);
  tracing::add_flow_tables(registry);
  tracing::add_relation_flow(registry);
  tracing::add_predicates(registry);
  tracing::add_trajectory(registry);
  tracing::add_trace(registry);
  tracing::add_rewrites(registry);
}

}  // namespace codims
