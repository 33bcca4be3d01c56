// Viskores' own RK4 advection worklet behind a C interface, for peer_trace.py,
// which compiles this file on first use. It is the code that the ParticleAdvection
// and PathParticle filters run, instantiated here so that it is optimised for this
// CPU and so that building the locator can be timed apart from tracing.

#include <viskores/cont/CellSetExplicit.h>
#include <viskores/cont/CellSetSingleType.h>
#include <viskores/cont/DataSetBuilderUniform.h>
#include <viskores/cont/Initialize.h>
#include <viskores/cont/RuntimeDeviceTracker.h>
#include <viskores/filter/flow/worklet/Analysis.h>
#include <viskores/filter/flow/worklet/ParticleAdvectionWorklets.h>
#include <viskores/filter/flow/worklet/RK4Integrator.h>
#include <viskores/filter/flow/worklet/Stepper.h>
#include <viskores/filter/flow/worklet/TemporalGridEvaluators.h>
#include <viskores/filter/flow/worklet/Termination.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

namespace {

namespace cont = viskores::cont;
namespace flow = viskores::worklet::flow;
using viskores::Id;
using viskores::Particle;
using viskores::Vec3f;
using Clock = std::chrono::steady_clock;
using Field = flow::VelocityField<cont::ArrayHandle<Vec3f>>;
using Evaluator = flow::GridEvaluator<Field>;

static_assert(sizeof(Vec3f) == 12 && sizeof(Id) == 8, "the caller passes float32 and int64");

// Mirrors the Job structure in peer_trace.py.
struct Job {
  Id grid_size;  // points per axis of a unit-cube grid, or 0 for an unstructured mesh
  Id num_points, num_cells, num_snapshots, num_particles, steps_per_interval;
  double dt;
  const Vec3f* points;
  const Id* connectivity;
  const Id* offsets;
  const std::uint8_t* types;
  const Vec3f* velocities;  // num_snapshots x num_points
  Vec3f* positions;         // seeds in, end points out
  Id* steps;                // out, per particle
  double index_s, trace_s;  // out
};

template <typename T>
cont::ArrayHandle<T> View(const T* data, Id size) {
  return cont::make_ArrayHandle(data, size, viskores::CopyFlag::Off);
}

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

cont::DataSet MakeMesh(const Job& job) {
  if (job.grid_size > 0) {
    const Vec3f spacing(1.0f / static_cast<float>(job.grid_size - 1));
    return cont::DataSetBuilderUniform::Create(viskores::Id3(job.grid_size), Vec3f(0), spacing);
  }
  cont::DataSet mesh;
  mesh.AddCoordinateSystem(cont::CoordinateSystem("points", View(job.points, job.num_points)));
  const auto connectivity = View(job.connectivity, job.offsets[job.num_cells]);
  if (std::equal(job.types + 1, job.types + job.num_cells, job.types)) {
    cont::CellSetSingleType<> cells;
    cells.Fill(job.num_points, job.types[0], static_cast<int>(job.offsets[1]), connectivity);
    mesh.SetCellSet(cells);
  } else {
    cont::CellSetExplicit<> cells;
    cells.Fill(job.num_points, View(job.types, job.num_cells), connectivity,
               View(job.offsets, job.num_cells + 1));
    mesh.SetCellSet(cells);
  }
  return mesh;
}

// Advances by one interval the particles that have completed all earlier ones.
template <typename Velocity>
void Advect(const Velocity& velocity, Id interval, Job& job) {
  std::vector<Particle> live;
  for (Id i = 0; i < job.num_particles; ++i) {
    if (job.steps[i] == interval * job.steps_per_interval) live.emplace_back(job.positions[i], i);
  }
  auto particles = cont::make_ArrayHandleMove(std::move(live));
  const flow::Stepper<flow::RK4Integrator<Velocity>, Velocity> stepper(velocity,
                                                                       static_cast<float>(job.dt));
  const flow::Particles<Particle, flow::NormalTermination, flow::NoAnalysis<Particle>> state(
      particles, flow::NormalTermination(job.steps_per_interval), {});
  const auto start = Clock::now();
  cont::Invoker{}(flow::ParticleAdvectWorklet(/*pushOutOfBounds=*/false),
                  cont::ArrayHandleIndex(particles.GetNumberOfValues()), stepper, state);
  job.trace_s += SecondsSince(start);
  const auto portal = particles.ReadPortal();
  for (Id i = 0; i < portal.GetNumberOfValues(); ++i) {
    const Particle particle = portal.Get(i);
    job.positions[particle.GetID()] = particle.GetPosition();
    job.steps[particle.GetID()] += particle.GetNumberOfSteps();
  }
}

}  // namespace

extern "C" void viskores_trace(Job* job) {
  cont::Initialize();
  cont::GetRuntimeDeviceTracker().ForceDevice(cont::DeviceAdapterTagOpenMP{});
  const cont::DataSet mesh = MakeMesh(*job);
  // The mesh is static, so two evaluators serve all snapshots: they alias
  // two velocity buffers that are refilled for each interval.
  cont::ArrayHandle<Vec3f> buffer[2];
  const auto fill = [&](int slot, Id snapshot) {
    buffer[slot].Allocate(job->num_points);
    std::copy_n(job->velocities + snapshot * job->num_points, job->num_points,
                cont::ArrayHandleBasic<Vec3f>(buffer[slot]).GetWritePointer());
  };
  const auto index = [&](int slot) {
    const auto start = Clock::now();
    Evaluator evaluator(mesh, Field(buffer[slot], cont::Field::Association::Points));
    job->index_s += SecondsSince(start);
    return evaluator;
  };
  fill(0, 0);
  Evaluator before = index(0);
  if (job->num_snapshots == 1) return Advect(before, 0, *job);
  fill(1, 1);
  Evaluator after = index(1);
  const auto length = static_cast<float>(job->dt * static_cast<double>(job->steps_per_interval));
  for (Id k = 0; k + 1 < job->num_snapshots; ++k) {
    fill(0, k);
    fill(1, k + 1);
    Advect(flow::TemporalGridEvaluator<Field>(before, 0, after, length), k, *job);
  }
}
