// Compiles the kernels for each instruction set, and picks one by the CPU and the kind of flow.

#include <memory>

#include "apps/tracing/kernel/advance.hpp"
#include "apps/tracing/kernel/sampling.hpp"

// Lanes need vectors of four floats, of a size known to the compiler. So the fallback for CPUs
// without SIMD is the emulated vector and not the scalar.
#define HWY_BROKEN_EMU128 0
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/tracing/kernel/dispatch.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, so that each target gets its own copy.
#include "apps/tracing/kernel/adaptive_steps-inl.hpp"
#include "apps/tracing/kernel/box_lanes-inl.hpp"
#include "apps/tracing/kernel/brick_lanes-inl.hpp"
#include "apps/tracing/kernel/fixed_steps-inl.hpp"
#include "apps/tracing/kernel/grid_sampler-inl.hpp"
#include "apps/tracing/kernel/mesh_sampler-inl.hpp"
#include "apps/tracing/kernel/sampling-inl.hpp"
#include "apps/tracing/kernel/snapshots-inl.hpp"
#include "apps/tracing/kernel/tet_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace codims::tracing::HWY_NAMESPACE {

template <class Snapshots, class Job>
void run_with_cells(const Domain& domain, const Job& job) {
  const auto* grid = dynamic_cast<const GridDomain*>(&domain);
  if (grid != nullptr && grid->is_uniform()) {
    job.template run<GridSampler<Snapshots>>();
  } else if (grid != nullptr) {
    job.template run<MeshSampler<BoxLanes, Snapshots>>();
  } else if (dynamic_cast<const BrickDomain*>(&domain) != nullptr) {
    job.template run<MeshSampler<BrickLanes, Snapshots>>();
  } else {
    job.template run<MeshSampler<TetLanes, Snapshots>>();
  }
}

template <class Job>
void run_with_sampler(const Job& job) {
  if (job.flow.timeline().steady()) {
    run_with_cells<SteadySnapshots>(job.flow.domain(), job);
  } else {
    run_with_cells<UnsteadySnapshots>(job.flow.domain(), job);
  }
}

struct Advancing {
  const FlowField& flow;
  const Course& course;
  std::span<Particle> particles;
  std::span<Vec3> trails;
  std::span<CellSite> sites;

  template <class Sampler>
  void run() const {
    const auto packet = std::make_unique<Packet<Sampler>>(flow, course, particles, trails, sites);
    if (course.method == Method::rk45) {
      packet->run(*std::make_unique<AdaptiveSteps<Sampler>>(*packet));
    } else {
      packet->run(*std::make_unique<FixedSteps<Sampler>>(*packet));
    }
  }
};

struct Sampling {
  const FlowField& flow;
  const SampleSpans& spans;

  template <class Sampler>
  void run() const {
    std::make_unique<RunSampler<Sampler>>(flow, spans)->run();
  }
};

void advance_particles(const FlowField& flow, const Course& course, std::span<Particle> particles,
                       std::span<Vec3> trails, std::span<CellSite> sites) {
  run_with_sampler(Advancing{flow, course, particles, trails, sites});
}

void sample_sites(const FlowField& flow, std::span<const CellSite> sites,
                  std::span<const double> times, std::span<Vec3> values) {
  run_with_sampler(SiteSampling{flow, sites, times, values});
}

void sample_runs(const FlowField& flow, std::span<const Vec3> points, std::span<const double> times,
                 std::span<Vec3> values, std::span<Flow::Sample> outcomes) {
  SampleSpans rest{points, times, values, outcomes};
  for (; !rest.points.empty(); rest.drop_first()) {
    rest.sample_alone(flow, 0);
    if (rest.outcomes[0] == Flow::Sample::found) return run_with_sampler(Sampling{flow, rest});
  }
}

}  // namespace codims::tracing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace codims::tracing {

HWY_EXPORT(advance_particles);
HWY_EXPORT(sample_runs);
HWY_EXPORT(sample_sites);

void advance(const FlowField& flow, const Course& course, std::span<Particle> particles,
             std::span<Vec3> trails, std::span<CellSite> sites) {
  std::vector<std::int64_t> steps_before(sites.empty() ? 0 : particles.size());
  for (std::size_t i = 0; i < steps_before.size(); ++i) steps_before[i] = particles[i].step;
  HWY_DYNAMIC_DISPATCH(advance_particles)(flow, course, particles, trails, sites);
  for (std::size_t i = 0; i < steps_before.size(); ++i) {
    sites[i * (course.window + 1) + (particles[i].step - steps_before[i])] = {no_cell, {}};
  }
}

void sample_at_sites(const FlowField& flow, std::span<const CellSite> sites,
                     std::span<const double> times, std::span<Vec3> values) {
  HWY_DYNAMIC_DISPATCH(sample_sites)(flow, sites, times, values);
}

void sample_in_order(const FlowField& flow, std::span<const Vec3> points,
                     std::span<const double> times, std::span<Vec3> values,
                     std::span<Flow::Sample> outcomes) {
  HWY_DYNAMIC_DISPATCH(sample_runs)(flow, points, times, values, outcomes);
}

}  // namespace codims::tracing
#endif
