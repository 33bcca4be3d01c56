#include "apps/tracing/install.hpp"

#include <fmt/core.h>
#include <hwy/targets.h>

#include <codims/error.hpp>
#include <codims/text.hpp>
#include <cstdlib>

#include "apps/tracing/picture/draw_paths.hpp"
#include "apps/tracing/programs/programs.hpp"
#include "apps/tracing/programs/tally.hpp"
#include "apps/tracing/seeds/generators.hpp"

namespace codims {

// Highway's choice holds for the whole process, so for the renderer too.
static void hold_simd_back() {
  const char* const widest = std::getenv("CODIMS_SIMD");  // NOLINT(concurrency-mt-unsafe)
  if (widest == nullptr || *widest == 0) return;
  if (!same_name(widest, "avx2")) {
    throw Error(ErrorKind::usage,
                fmt::format("CODIMS_SIMD is \"{}\", but can only be avx2, or unset", widest));
  }
  hwy::DisableTargets(HWY_AVX2 - 1);  // Wider targets have lower bits.
}

void install_tracing(Registry& registry) {
  hold_simd_back();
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
