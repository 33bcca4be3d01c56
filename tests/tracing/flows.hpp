#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "apps/tracing/kernel/advance.hpp"
#include "tests/support/session.hpp"
#include "tests/support/text.hpp"

// Flows with known answers, made in memory.
namespace codims::testing {

using Velocity = std::function<Vec3(Vec3 point, double time)>;

template <class T>
Array array_of(const std::vector<T>& values, std::size_t components = 1) {
  const Buffer<T> buffer(values.size());
  std::copy(values.begin(), values.end(), buffer.begin());
  return Array::of(buffer, components);
}

Array array_of_points(const std::vector<Vec3>& vectors);

// The unit cube in n^3 cubes of six tetrahedra each.
struct MeshRecipe {
  int n = 6;
  double jitter = 0;      // of the inner points, as a share of a cube's side
  bool shuffled = false;  // the numbering of points, cells and corners
  std::function<bool(Vec3 centre)> keeps = {};
  std::function<Vec3(Vec3)> warp = {};
  double seam_at_x = -1;  // the cubes on either side of this plane share no points
  std::vector<std::array<std::uint32_t, 4>> extra_cells = {};
};

Geometry tet_mesh(const MeshRecipe& recipe);
Geometry unit_grid(std::size_t cells_per_side);

// A scalar field is a component of the velocity: x, y or z by its place among the fields.
class AnalyticFlow final : public Dataset, public Boundary {
 public:
  AnalyticFlow(Geometry geometry, Velocity velocity, std::vector<double> times = {0});

  const std::string& path() const override { return path_; }
  const std::vector<double>& times() const override { return times_; }
  const std::vector<FieldInfo>& fields() const override { return fields_; }
  std::shared_ptr<const Geometry> geometry(std::size_t snapshot) const override;
  Array read(const FieldInfo& field, std::size_t snapshot) const override;
  std::vector<Patch> patches(std::size_t /*snapshot*/) const override { return patches_; }
  std::vector<std::optional<Array>> read_on_patches(const FieldInfo& field,
                                                    std::size_t snapshot) const override;

  std::vector<Patch> patches_;
  std::vector<FieldInfo> fields_{{"U", FieldInfo::Location::points, ScalarType::float64, 3}};
  bool moves = false;
  mutable std::atomic<int> reads = 0;

 private:
  Array values_at(const std::vector<Vec3>& places, const FieldInfo& field,
                  std::size_t snapshot) const;
  Vec3 centre_of(const tracing::Corners& corners) const;

  std::string path_ = "analytic.flow";
  std::shared_ptr<const Geometry> geometry_;
  Velocity velocity_;
  std::vector<double> times_;
};

std::shared_ptr<tracing::FlowField> field_of(Geometry geometry, Velocity velocity,
                                             std::vector<double> times = {0});

std::shared_ptr<tracing::FlowField> field_of(const std::shared_ptr<AnalyticFlow>& flow);

std::vector<tracing::Particle> trace(const tracing::FlowField& flow, std::span<const Vec3> seeds,
                                     const tracing::Course& course, double start_time = 0);
tracing::Particle trace_one(const tracing::FlowField& flow, Vec3 seed,
                            const tracing::Course& course, double start_time = 0);

std::vector<Vec3> random_points(std::size_t count, Vec3 low, Vec3 high);

// One turn about the line x = y = 0.5 in each unit of time.
Vec3 spin(Vec3 point, double time = 0);
Vec3 turned(Vec3 point, double turns);

// Not linear, tangent to the unit cube's walls, and changing with time.
Vec3 swirl(Vec3 point, double time);

// A swirl that leaves through the wall x = 1.
Vec3 draining(Vec3 point, double time);

std::vector<double> evenly(double first, double last, int count);

// Runs the check with the kernels for each instruction set that this CPU has.
void for_each_target(const std::function<void()>& check);

// A session in which each flow is a file with its name, which must end in ".flow".
using Flows = std::map<std::string, std::shared_ptr<AnalyticFlow>>;
std::unique_ptr<Session> session_with(const Flows& flows, std::size_t threads = 2,
                                      const std::function<void(Registry&)>& extend = {});

// "steady.flow", and from time 5 to 6 "series.flow" and "grid.flow". All are draining.
Flows test_flows();

// Ids descend, and a few of the points are outside.
std::string seeds_query(int count);

}  // namespace codims::testing
