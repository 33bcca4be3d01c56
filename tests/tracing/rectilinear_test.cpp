#include "apps/tracing/field/rectilinear.hpp"

#include <doctest/doctest.h>

#include "apps/tracing/kernel/sampling.hpp"
#include "tests/tracing/meshes.hpp"

namespace codims::testing {
namespace {

using namespace tracing;

// The unit cube, with cells a thousand times thinner at one wall, and y falling.
const GridPlanes graded_planes{{{0, 1e-4, 1e-3, 0.01, 0.1, 0.3, 0.45, 0.8, 1},
                                {1, 0.95, 0.7, 0.6, 0.2, 0},
                                {0, 0.5, 0.6, 0.61, 0.62, 0.63, 1}}};

// With `reversed` cells it is the same mesh, but not in the order of a grid.
Geometry mesh_of_planes(const GridPlanes& planes, CellType type, bool reversed = false) {
  std::vector<Vec3> points;
  Lists cells;
  const auto row = static_cast<std::uint32_t>(planes[0].size());
  const auto layer = static_cast<std::uint32_t>(row * planes[1].size());
  for (const double z : planes[2]) {
    for (const double y : planes[1]) {
      for (const double x : planes[0]) {
        const auto low = static_cast<std::uint32_t>(points.size());
        const std::uint32_t top = low + layer;
        points.push_back({x, y, z});
        if (x == planes[0].back() || y == planes[1].back() || z == planes[2].back()) continue;
        const std::uint32_t third = type == CellType::voxel ? row : row + 1;
        const std::uint32_t fourth = 2 * row + 1 - third;
        cells.push_back(
            {low, low + 1, low + third, low + fourth, top, top + 1, top + third, top + fourth});
      }
    }
  }
  if (reversed) std::reverse(cells.begin(), cells.end());
  const std::vector<std::uint8_t> types(cells.size(), static_cast<std::uint8_t>(type));
  return {Mesh{array_of_points(points), array_of(types), lists_of(cells)}};
}

TEST_CASE("a mesh counts as rectilinear only if every point and cell is in its place") {
  for (const CellType type : {CellType::voxel, CellType::hexahedron}) {
    const Geometry grid = mesh_of_planes(graded_planes, type);
    CHECK(planes_of_rectilinear(grid) == graded_planes);
    CHECK_FALSE(planes_of_rectilinear(mesh_of_planes(graded_planes, type, true)));

    Geometry dented = grid;
    const std::span<const Vec3> given = vectors_in(std::get<Mesh>(grid.shape).points);
    std::vector<Vec3> points(given.begin(), given.end());
    points[points.size() - 2].y += 1e-9;
    std::get<Mesh>(dented.shape).points = array_of_points(points);
    CHECK_FALSE(planes_of_rectilinear(dented));

    Geometry twisted = grid;
    Array& items = std::get<Mesh>(twisted.shape).cell_points.items;
    const std::span<const std::uint32_t> given_ids = items.values<std::uint32_t>();
    std::vector<std::uint32_t> ids(given_ids.begin(), given_ids.end());
    --ids.back();
    items = array_of(ids);
    CHECK_FALSE(planes_of_rectilinear(twisted));
  }
  GridPlanes doubled = graded_planes;
  doubled[0][5] = doubled[0][4];
  CHECK_FALSE(planes_of_rectilinear(mesh_of_planes(doubled, CellType::voxel)));
}

TEST_CASE("a linear flow is exact in a graded grid") {
  const auto flow = field_of(mesh_of_planes(graded_planes, CellType::voxel), spin);
  const std::vector<Vec3> seeds = random_points(200, {0.2, 0.2, 0}, {0.8, 0.8, 1});
  for_each_target([&] {
    const std::vector<Particle> ends = trace(*flow, seeds, {0.002, Method::rk4, 650});
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      REQUIRE(length(ends[i].point - turned(seeds[i], 1.3)) < 2e-6);
    }
  });
}

TEST_CASE("the walls of a graded grid are as exact as its cells there are thin") {
  const GridPlanes planes{{evenly(0, 1, 2001), {0, 1e-9, 1e-7, 1e-4, 0.1, 1}, {0, 1}}};
  const Geometry grid = mesh_of_planes(planes, CellType::voxel);
  // At rest on the wall y = 0, and heading for it so fast that each step overshoots.
  const auto flow = field_of(grid, [](Vec3 p, double) {
    return Vec3{p.y > 0 ? 1.0 : 0.0, -150 * p.y, 0};
  });
  const Particle end = trace_one(*flow, {0.1, 5e-8, 0.5}, {0.01, Method::euler, 4});
  CHECK(status_name(end.status) == "done");
  CHECK(end.point.y == doctest::Approx(5e-8 / 16).scale(0));
  CHECK(flow->domain().find({0.5, 0.5, 1.0015}) == no_cell);
  CHECK(flow->domain().find({0.5, -1e-10, 0.5}) == no_cell);
  CHECK(flow->domain().find({0.5, 0, 1}) != no_cell);
}

TEST_CASE("a rectilinear grid gives the paths, exits and samples of the same cells as a mesh") {
  const std::vector<Vec3> seeds = random_points(300, {-0.02, 0, 0}, {1, 1, 1});
  for (const auto location : {FieldInfo::Location::points, FieldInfo::Location::cells}) {
    std::vector<std::shared_ptr<FlowField>> flows;
    for (const bool reversed : {false, true}) {
      const auto data = std::make_shared<AnalyticFlow>(
          mesh_of_planes(graded_planes, CellType::hexahedron, reversed), draining, evenly(0, 1, 3));
      data->fields_[0].location = location;
      flows.push_back(field_of(data));
    }
    const Course course{0.01, Method::rk4, 60};
    const std::vector<Particle> ends = trace(*flows[0], seeds, course);
    const std::vector<Particle> expected = trace(*flows[1], seeds, course);
    const std::vector<double> times(seeds.size(), 0.3);
    std::array<std::vector<Vec3>, 2> values{seeds, seeds};
    std::vector<Flow::Sample> outcomes(seeds.size());
    for (const int k : {0, 1}) sample_in_order(*flows[k], seeds, times, values[k], outcomes);
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      REQUIRE(status_name(ends[i].status) == status_name(expected[i].status));
      REQUIRE(length(ends[i].point - expected[i].point) < 1e-4);
      REQUIRE(length(values[0][i] - values[1][i]) < 1e-5);
      if (ends[i].status != Status::left_domain) continue;
      REQUIRE(as_set(flows[0]->domain().points_of_face(ends[i].cell)) ==
              as_set(flows[1]->domain().points_of_face(expected[i].cell)));
    }
  }
}

}  // namespace
}  // namespace codims::testing
