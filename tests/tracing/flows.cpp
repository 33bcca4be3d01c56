#include "tests/tracing/flows.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <hwy/targets.h>

#include <numbers>
#include <numeric>
#include <random>

namespace codims::testing {
namespace {

using std::numbers::pi;
using Cell = std::array<std::uint32_t, 4>;

std::vector<Vec3> lattice(const MeshRecipe& recipe, std::mt19937& random) {
  const int n = recipe.n;
  std::uniform_real_distribution<double> shake(-recipe.jitter, recipe.jitter);
  const auto coordinate = [&](int i) { return (i + (i % n == 0 ? 0 : shake(random))) / n; };
  std::vector<Vec3> points((n + 1) * (n + 1) * (n + 1));
  for (int i = 0; i < std::ssize(points); ++i) {
    points[i] = {coordinate(i % (n + 1)), coordinate(i / (n + 1) % (n + 1)),
                 coordinate(i / (n + 1) / (n + 1))};
  }
  return points;
}

// Cubes beyond the seam use a second copy of the lattice.
std::vector<Cell> cells_of(const MeshRecipe& recipe) {
  const auto n = static_cast<std::uint32_t>(recipe.n);
  const std::uint32_t side = n + 1;
  std::vector<Cell> cells = recipe.extra_cells;
  for (std::uint32_t cube = 0; cube < n * n * n; ++cube) {
    const std::array at{cube % n, cube / n % n, cube / n / n};
    const Vec3 centre = (1.0 / n) * Vec3{at[0] + 0.5, at[1] + 0.5, at[2] + 0.5};
    if (recipe.keeps && !recipe.keeps(centre)) continue;
    const std::uint32_t first = at[0] + side * (at[1] + side * at[2]) +
                                (centre.x < recipe.seam_at_x ? side * side * side : 0);
    std::array<std::uint32_t, 3> way{1, side, side * side};
    do {
      cells.push_back(
          {first, first + way[0], first + way[0] + way[1], first + way[0] + way[1] + way[2]});
    } while (std::next_permutation(way.begin(), way.end()));
  }
  return cells;
}

}  // namespace

Array array_of_points(const std::vector<Vec3>& vectors) {
  std::vector<double> values;
  for (const Vec3 v : vectors) values.insert(values.end(), {v.x, v.y, v.z});
  return array_of(values, 3);
}

Geometry tet_mesh(const MeshRecipe& recipe) {
  std::mt19937 random(7);  // NOLINT(cert-msc51-cpp)
  const std::vector<Vec3> unwarped = lattice(recipe, random);
  std::vector<Cell> cells = cells_of(recipe);
  std::vector<std::uint32_t> ids(unwarped.size() * (recipe.seam_at_x > 0 ? 2 : 1));
  std::iota(ids.begin(), ids.end(), 0);
  if (recipe.shuffled) {
    std::shuffle(ids.begin(), ids.end(), random);
    std::shuffle(cells.begin(), cells.end(), random);
    for (Cell& cell : cells) std::shuffle(cell.begin(), cell.end(), random);
  }
  std::vector<Vec3> points(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const Vec3 point = unwarped[i % unwarped.size()];
    points[ids[i]] = recipe.warp ? recipe.warp(point) : point;
  }
  std::vector<std::uint32_t> corners;
  std::vector<std::uint32_t> ends;
  for (const Cell& cell : cells) {
    for (const std::uint32_t corner : cell) corners.push_back(ids[corner]);
    ends.push_back(static_cast<std::uint32_t>(corners.size()));
  }
  const std::vector<std::uint8_t> types(cells.size(),
                                        static_cast<std::uint8_t>(CellType::tetrahedron));
  return {Mesh{array_of_points(points), array_of(types), {array_of(ends), array_of(corners)}}};
}

Geometry unit_grid(std::size_t cells_per_side) {
  const std::size_t n = cells_per_side + 1;
  const double h = 1.0 / static_cast<double>(cells_per_side);
  return {UniformGrid{{n, n, n}, {}, {{{h, 0, 0}, {0, h, 0}, {0, 0, h}}}}};
}

AnalyticFlow::AnalyticFlow(Geometry geometry, Velocity velocity, std::vector<double> times)
    : geometry_(std::make_shared<Geometry>(std::move(geometry))),
      velocity_(std::move(velocity)),
      times_(std::move(times)) {}

std::shared_ptr<const Geometry> AnalyticFlow::geometry(std::size_t snapshot) const {
  return moves && snapshot > 0 ? std::make_shared<Geometry>(*geometry_) : geometry_;
}

Array AnalyticFlow::values_at(const std::vector<Vec3>& places, const FieldInfo& field,
                              std::size_t snapshot) const {
  std::vector<double> values;
  for (const Vec3 place : places) {
    const Vec3 velocity = velocity_(place, times_[snapshot]);
    const std::size_t first = field.components == 1 ? (&field - fields_.data()) % 3 : 0;
    for (std::size_t k = 0; k < field.components; ++k) values.push_back(velocity[first + k]);
  }
  return array_of(values, field.components);
}

Vec3 AnalyticFlow::centre_of(const tracing::Corners& corners) const {
  Vec3 sum{};
  for (const std::size_t corner : corners) sum = sum + geometry_->point(corner);
  return (1 / static_cast<double>(corners.size())) * sum;
}

Array AnalyticFlow::read(const FieldInfo& field, std::size_t snapshot) const {
  ++reads;
  const bool on_cells = field.location == FieldInfo::Location::cells;
  std::vector<Vec3> places(on_cells ? geometry_->cell_count() : geometry_->point_count());
  for (std::size_t i = 0; i < places.size(); ++i) {
    places[i] = on_cells ? centre_of(tracing::corners_of(*geometry_, i)) : geometry_->point(i);
  }
  return values_at(places, field, snapshot);
}

std::vector<std::optional<Array>> AnalyticFlow::read_on_patches(const FieldInfo& field,
                                                                std::size_t snapshot) const {
  std::vector<std::optional<Array>> values;
  for (const Patch& patch : patches_) {
    std::vector<Vec3> places;
    for (std::size_t face = 0; face < patch.faces.ends.tuples; ++face) {
      const std::span<const std::uint32_t> ids = list_at(patch.faces, face);
      places.push_back(centre_of({ids.begin(), ids.end()}));
    }
    values.emplace_back(values_at(places, field, snapshot));
  }
  return values;
}

std::shared_ptr<tracing::FlowField> field_of(Geometry geometry, Velocity velocity,
                                             std::vector<double> times) {
  return field_of(
      std::make_shared<AnalyticFlow>(std::move(geometry), std::move(velocity), std::move(times)));
}

std::shared_ptr<tracing::FlowField> field_of(const std::shared_ptr<AnalyticFlow>& flow) {
  return std::make_shared<tracing::FlowField>(
      flow, tracing::choose_velocity(*flow, ""),
      tracing::make_domain(*flow->geometry(0), flow->path()));
}

std::vector<tracing::Particle> trace(const tracing::FlowField& flow, std::span<const Vec3> seeds,
                                     const tracing::Course& course, double start_time) {
  std::vector<tracing::Particle> particles;
  for (const Vec3 seed : seeds) particles.push_back(tracing::release(flow, seed, start_time));
  tracing::advance(flow, course, particles);
  return particles;
}

tracing::Particle trace_one(const tracing::FlowField& flow, Vec3 seed,
                            const tracing::Course& course, double start_time) {
  return trace(flow, std::span(&seed, 1), course, start_time)[0];
}

std::vector<Vec3> random_points(std::size_t count, Vec3 low, Vec3 high) {
  std::mt19937 random(11);  // NOLINT(cert-msc51-cpp)
  const auto pick = [&](std::size_t axis) {
    return std::uniform_real_distribution<double>(low[axis], high[axis])(random);
  };
  std::vector<Vec3> points(count);
  for (Vec3& point : points) point = {pick(0), pick(1), pick(2)};
  return points;
}

Vec3 spin(Vec3 point, double /*time*/) { return 2 * pi * Vec3{0.5 - point.y, point.x - 0.5, 0}; }

Vec3 turned(Vec3 point, double turns) {
  const double c = std::cos(2 * pi * turns);
  const double s = std::sin(2 * pi * turns);
  const Vec3 arm = point - Vec3{0.5, 0.5, 0};
  return {0.5 + c * arm.x - s * arm.y, 0.5 + s * arm.x + c * arm.y, point.z};
}

Vec3 swirl(Vec3 point, double time) {
  const Vec3 a = pi * point;
  const double pulse = 0.5 + 0.4 * std::sin(3 * time);
  return {std::sin(a.x) * std::cos(a.y),
          -std::cos(a.x) * std::sin(a.y) + pulse * std::sin(2 * a.y) * std::cos(a.z),
          -2 * pulse * std::cos(2 * a.y) * std::sin(a.z)};
}

Vec3 draining(Vec3 point, double time) { return swirl(point, time) + Vec3{0.3 * point.x, 0, 0}; }

std::vector<double> evenly(double first, double last, int count) {
  std::vector<double> times(count);
  for (int i = 0; i < count; ++i) times[i] = first + (last - first) * i / (count - 1);
  return times;
}

Flows test_flows() {
  const Geometry mesh = tet_mesh({.n = 4, .jitter = 0.2});
  return {{"steady.flow", std::make_shared<AnalyticFlow>(mesh, draining)},
          {"series.flow", std::make_shared<AnalyticFlow>(mesh, draining, evenly(5, 6, 40))},
          {"grid.flow", std::make_shared<AnalyticFlow>(unit_grid(4), draining, evenly(5, 6, 3))}};
}

std::string seeds_query(int count) {
  return fmt::format(
      "(SELECT 5000 - k AS id, (k * 37 % 103) / 100.0 AS x, (k * 53 % 101 + 0.5) / 101 AS y,"
      " (k * 71 % 107 + 0.5) / 107 AS z, k % 3 AS kind FROM range({}) r(k))",
      count);
}

void for_each_target(const std::function<void()>& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    const std::string name = hwy::TargetName(target);
    CAPTURE(name);
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

std::unique_ptr<Session> session_with(const Flows& flows, std::size_t threads,
                                      const std::function<void(Registry&)>& extend) {
  return std::make_unique<Session>(threads, [&](Registry& registry) {
    registry.add(DatasetReader{
        {".flow"}, [flows](const std::string& path, Runtime&) { return flows.at(path); }});
    if (extend) extend(registry);
  });
}

}  // namespace codims::testing
