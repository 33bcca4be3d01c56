#include "apps/tracing/install.hpp"

#include "apps/tracing/programs/programs.hpp"

namespace codims {

void install_tracing(Registry& registry) {
  tracing::add_particles(registry);
  tracing::add_flow_tables(registry);
  tracing::add_relation_flow(registry);
  tracing::add_predicates(registry);
  tracing::add_trajectory(registry);
  tracing::add_trace(registry);
  tracing::add_rewrites(registry);
}

}  // namespace codims
