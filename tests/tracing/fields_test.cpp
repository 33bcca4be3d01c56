#include <doctest/doctest.h>
#include <fmt/core.h>

#include <numbers>

#include "apps/tracing/kernel/sampling.hpp"
#include "tests/tracing/meshes.hpp"

namespace codims::testing {
namespace {

using namespace tracing;

std::shared_ptr<AnalyticFlow> on_cells(const CutMesh& mesh, const Velocity& velocity) {
  auto flow = std::make_shared<AnalyticFlow>(mesh.geometry, velocity);
  flow->fields_[0].location = FieldInfo::Location::cells;
  flow->patches_ = mesh.patches;
  return flow;
}

std::ptrdiff_t leavers(const FlowField& flow) {
  const std::vector<Particle> ends =
      trace(flow, random_points(100, {0, 0, 0}, {1, 1, 1}), {0.03, Method::rk4, 1000});
  return std::count_if(ends.begin(), ends.end(),
                       [](const Particle& end) { return end.status == Status::left_domain; });
}

FieldInfo point_field(const char* name, std::size_t components) {
  return {name, FieldInfo::Location::points, ScalarType::float64, components};
}

TEST_CASE("a linear field on even cells is exact away from the boundary, whatever the seams") {
  const Vec3 seed{0.75, 0.5, 0.4};
  for (const Geometry& geometry :
       {unit_grid(6), cut_mesh(Cut::hexahedra, {.seam_at_x = 0.5}).geometry,
        cut_mesh(Cut::polyhedra).geometry, cut_mesh(Cut::quads).geometry, tet_mesh({})}) {
    const Particle end =
        trace_one(*field_of(on_cells({geometry, {}}, spin)), seed, {0.004, Method::rk4, 200});
    CHECK(length(end.point - turned(seed, 0.8)) < 1e-6);
  }
}

TEST_CASE("wall values close a cavity whose cell values point through the walls") {
  for (const bool slip : {false, true}) {
    const Velocity cavity = [slip](Vec3 p, double t) {
      if (p.y > 0.999) return Vec3{1, 0, 0};
      const bool on_wall = largest_component(p - Vec3{0.5, 0.5, 0.5}) > 0.499;
      return on_wall && !slip ? Vec3{} : -1 * swirl(p, t);
    };
    const auto flow = on_cells(cut_mesh(Cut::hexahedra, {.jitter = 0.2}), cavity);
    CHECK(leavers(*field_of(flow)) == 0);
  }
}

// Geometries of the unit cube or square with no patches.
std::vector<Geometry> unnamed_boxes(int n) {
  return {unit_grid(n), tet_mesh({.n = n, .jitter = 0.2}),
          cut_mesh(Cut::mixed, {.n = n, .jitter = 0.2, .seam_at_x = 0.5}).geometry,
          cut_mesh(Cut::triangles, {.n = n, .jitter = 0.2}).geometry};
}

TEST_CASE("walls hold a flow on cells although the file has no values on them") {
  // From the stream functions sin x sin y, which slips, and its square, which does not.
  const Velocity slipping = [](Vec3 p, double) {
    const Vec3 a = std::numbers::pi * p;
    return Vec3{std::sin(a.x) * std::cos(a.y), -std::cos(a.x) * std::sin(a.y), 0};
  };
  const Velocity sticking = [&](Vec3 p, double t) {
    return std::sin(std::numbers::pi * p.x) * std::sin(std::numbers::pi * p.y) * slipping(p, t);
  };
  for (const Geometry& geometry : unnamed_boxes(10)) {
    CAPTURE(geometry.cell_count());
    CHECK(leavers(*field_of(on_cells({geometry, {}}, slipping))) == 0);
    CHECK(leavers(*field_of(on_cells({geometry, {}}, sticking))) == 0);
    CHECK(leavers(*field_of(on_cells({geometry, {}}, swirl))) == 0);
  }
}

TEST_CASE("outlets stay open to a flow on cells, however slow or slanted it is there") {
  const Velocity duct = [](Vec3 p, double) { return Vec3{4 * p.y * (1 - p.y), 0, 0}; };
  const Velocity slowing = [](Vec3 p, double) { return Vec3{1 - 0.7 * p.x, 0, 0}; };
  const Vec3 slant{1, 0.05, 0};
  for (const Geometry& geometry : unnamed_boxes(8)) {
    CAPTURE(geometry.cell_count());
    const std::vector<Vec3> seeds = random_points(60, {0, 0.005, 0}, {0.5, 0.995, 1});
    const Course course{0.05, Method::rk4, 2000};
    for (const Velocity& flow : {duct, slowing}) {
      for (const Particle& end : trace(*field_of(on_cells({geometry, {}}, flow)), seeds, course)) {
        REQUIRE(status_name(end.status) == "left_domain");
        REQUIRE(end.point.x == doctest::Approx(1));
      }
    }
    const auto slanted = field_of(on_cells({geometry, {}}, [&](Vec3, double) { return slant; }));
    const Particle end = trace_one(*slanted, {0.1, 0.98, 0.5}, course);
    CHECK(length(end.point - Vec3{0.5, 1, 0.5}) < 1e-6);
  }
}

TEST_CASE("a fill value in the velocity stops a particle as a NaN does") {
  for (const double fill : {9.96921e36, -1e20}) {
    const auto flow = field_of(unit_grid(10), [&](Vec3 p, double) {
      return Vec3{p.x > 0.75 ? fill : 1, 0, 0};
    });
    const Particle end = trace_one(*flow, {0.1, 0.5, 0.5}, {0.01, Method::rk4, 100});
    CHECK(end.status == Status::bad_value);
    CHECK(std::abs(end.point.x - 0.695) < 0.01);
  }
}

TEST_CASE("sampling in order gives the values of single samples, whatever came before") {
  std::vector<Vec3> points{{2, 0, 0}, {NAN, 0, 0}};
  std::vector<double> times(2);
  for (int i = 0; i < 3000; ++i) {
    points.push_back(i % 97 == 0 ? Vec3{0.5, 0.5, 1} : turned({1.05, 0.5, i / 2900.0}, i / 700.0));
    times.push_back(i % 1100 / 1000.0);
  }
  for (const Geometry& geometry : unnamed_boxes(4)) {
    const auto flow = field_of(geometry, swirl, evenly(0, 1, 4));
    std::vector<Vec3> expected(points.size());
    std::vector<Flow::Sample> expected_outcomes(points.size());
    flow->sample(points, times, expected, expected_outcomes);
    for_each_target([&] {
      std::vector<Vec3> values(points.size());
      std::vector<Flow::Sample> outcomes(points.size());
      sample_in_order(*flow, points, times, values, outcomes);
      REQUIRE(outcomes == expected_outcomes);
      for (std::size_t i = 0; i < points.size(); ++i) {
        REQUIRE(length(values[i] - expected[i]) < 1e-5);
        if (i % 10 != 7) continue;
        Vec3 alone{};
        sample_in_order(*flow, {&points[i], 1}, {&times[i], 1}, {&alone, 1}, {&outcomes[i], 1});
        REQUIRE(alone == values[i]);
      }
    });
  }
}

TEST_CASE("another field at the sites of a path has its values at the path's points") {
  // Some of the meshes are flat, so z has no part in it.
  const auto linear = [](Vec3 p, double time) { return Vec3{p.x - 2 * p.y, p.y + time, 3 * p.x}; };
  constexpr std::int64_t window = 60;
  for (const Geometry& geometry : unnamed_boxes(4)) {
    const auto flow = field_of(geometry, draining, evenly(0, 1, 4));
    const auto other = field_of(geometry, linear, evenly(0, 1, 4));
    const std::vector<Vec3> seeds = random_points(150, {0, 0, 0}, {1.05, 1, 1});
    for_each_target([&] {
      for (const Method method : {Method::rk4, Method::rk45}) {
        const Course course{0.02, method, window, window};
        std::vector<Particle> particles;
        particles.reserve(seeds.size());
        for (const Vec3 seed : seeds) particles.push_back(release(*flow, seed, 0));
        std::vector<Vec3> trails(seeds.size() * window);
        std::vector<CellSite> sites(seeds.size() * (window + 1));
        advance(*flow, course, particles, trails, sites);
        for (std::size_t i = 0; i < seeds.size(); ++i) {
          const auto own = std::span(sites).subspan(i * (window + 1), particles[i].step + 1);
          REQUIRE(own.back().cell == no_cell);
          std::vector<double> times(own.size());
          for (std::size_t k = 0; k < own.size(); ++k) times[k] = course.time_after(0, k);
          std::vector<Vec3> values(own.size());
          sample_at_sites(*other, own, times, values);
          for (std::size_t k = 0; k + 1 < own.size(); ++k) {
            const Vec3 point = k == 0 ? seeds[i] : trails[i * window + k - 1];
            REQUIRE(length(values[k] - linear(point, times[k])) < 2e-5);
          }
        }
      }
    });
  }
}

TEST_CASE("a path that leaves names its patch, also from a wall or its own seed") {
  for (const Cut cut : {Cut::hexahedra, Cut::polyhedra, Cut::pyramids, Cut::triangles}) {
    CutMesh mesh = cut_mesh(cut, {.n = 3, .jitter = 0.2});
    mesh.patches.erase(mesh.patches.begin());
    const auto flow = std::make_shared<AnalyticFlow>(mesh.geometry, [](Vec3 p, double) {
      return Vec3{1, p.y, 0};
    });
    flow->patches_ = mesh.patches;
    const auto session = session_with({{"a.flow", flow}});
    const auto patches = [&](const char* options) {
      return session
          ->run(fmt::format("SELECT part_id, patch FROM trace('a.flow', (SELECT 0.5 + (k / 3) / 2.0"
                            " AS x, (k % 3) * 0.45 AS y, 0 AS z FROM range(4) r(k)), steps => 99,"
                            " {}) WHERE patch IS NOT NULL ORDER BY part_id",
                            options))
          .lines();
    };
    const std::vector<std::string> expected{"0 x1", "1 x1", "2 y1", "3 x1"};
    CHECK(patches("dt => 0.07") == expected);
    CHECK(patches("dt => 0.07, ends => true, method => 'rk45'") == expected);
    CHECK(patches("dt => -0.07").empty());
  }
}

TEST_CASE("the velocity is found by its usual names, as a vector or as scalars") {
  AnalyticFlow flow(unit_grid(2), spin);
  const auto chosen = [&](std::vector<FieldInfo> fields, const char* name = "") {
    flow.fields_ = std::move(fields);
    return choose_velocity(flow, name).name;
  };
  const auto scalars = [](const char* a, const char* b, const char* c) {
    return std::vector{point_field(a, 1), point_field(b, 1), point_field(c, 1)};
  };
  CHECK(chosen({point_field("B", 3), point_field("p", 1)}) == "B");
  CHECK(chosen({point_field("vorticity", 3), point_field("Velocity [m/s]", 3)}) ==
        "Velocity [m/s]");
  CHECK(chosen(scalars("W", "U", "V")) == "U,V,W");
  CHECK(chosen(scalars("x-velocity", "y-velocity", "z-velocity")) ==
        "x-velocity,y-velocity,z-velocity");
  CHECK(chosen(scalars("B_x", "B_y", "B_z"), "B") == "B_x,B_y,B_z");
  CHECK(chosen(scalars("a", "b", "c"), "c, A,b") == "c,a,b");
  CHECK_THROWS_AS(chosen(scalars("u", "v", "p")), Error);
  CHECK_THROWS_AS(chosen(scalars("a", "b", "c"), "a,,c"), Error);
  CHECK(chosen(scalars("Velocity[i] (m/s)", "Velocity[j] (m/s)", "Velocity[k] (m/s)")) ==
        "Velocity[i] (m/s),Velocity[j] (m/s),Velocity[k] (m/s)");
  CHECK(chosen(scalars("uo", "vo", "wo")) == "uo,vo,wo");
  FieldInfo active = point_field("Normals", 3);
  active.preferred = true;
  CHECK_THROWS_AS(chosen({point_field("B", 3), active}), Error);

  const auto apart = std::make_shared<AnalyticFlow>(tet_mesh({}), spin);
  apart->fields_ = scalars("u", "v", "w");
  const Vec3 seed{0.7, 0.4, 0.3};
  CHECK(length(trace_one(*field_of(apart), seed, {0.004, Method::rk4, 200}).point -
               turned(seed, 0.8)) < 1e-6);
}

TEST_CASE("other fields are sampled at each row's place and time") {
  const auto flow = std::make_shared<AnalyticFlow>(
      cut_mesh(Cut::mixed, {.jitter = 0.2}).geometry,
      [](Vec3 p, double t) {
        return Vec3{1, 0.3 * p.x - 0.2 * t, 0};
      },
      evenly(0, 1, 3));
  flow->fields_.push_back(point_field("heat", 1));
  const auto session = session_with({{"a.flow", flow}});
  const auto table = [](const char* sample) {
    return fmt::format("trace('a.flow', {}, dt => 0.06, sample => '{}')", seeds_query(40), sample);
  };
  const Result result = session->run(fmt::format(
      "SELECT max(abs(heat - 0.3 * point.x + 0.2 * time)) AS error, max(abs(U.y - heat)) AS apart,"
      " count(*) - count(heat) - count(CASE WHEN status = 'seed_outside' THEN 1 END) AS missing"
      " FROM {}",
      table("heat, U")));
  CHECK(result.at(0, "error").real() < 1e-7);
  CHECK(result.at(0, "apart").real() < 1e-7);
  CHECK(result.at(0, "missing") == Value(0));
  CHECK(mentions(session->error("SELECT * FROM " + table("het")), "it has: U, heat"));
}

double error_after_a_turn(const FlowField& flow, Method method, int steps, double tolerance = 1) {
  Course course{1.0 / steps, method, steps};
  course.tolerance = tolerance;
  const Vec3 seed{0.7, 0.5, 0.4};
  const Particle end = trace_one(flow, seed, course);
  REQUIRE(end.status == Status::done);
  return length(end.point - seed);
}

TEST_CASE("each method converges at its order") {
  for (const Geometry& geometry : {unit_grid(4), cut_mesh(Cut::mixed, {.jitter = 0.2}).geometry}) {
    const auto flow = field_of(geometry, spin);
    const auto order = [&](Method method, int steps) {
      return std::log2(error_after_a_turn(*flow, method, steps) /
                       error_after_a_turn(*flow, method, 2 * steps));
    };
    CHECK(std::abs(order(Method::euler, 400) - 1) < 0.05);
    CHECK(std::abs(order(Method::rk4, 16) - 4) < 0.1);
    CHECK(std::abs(order(Method::rk45, 8) - 5) < 0.25);
  }
}

TEST_CASE("rk45 meets its tolerance however long dt is, and ends as the other methods do") {
  const Geometry geometry = cut_mesh(Cut::mixed, {.jitter = 0.2}).geometry;
  const auto flow = field_of(geometry, spin);
  for (const double tolerance : {1e-4, 1e-6, 1e-8}) {
    CHECK(error_after_a_turn(*flow, Method::rk45, 1, tolerance) < 20 * tolerance);
  }
  const Course course{3, Method::rk45, 5};
  const Particle out = trace_one(*flow, turned({1.1, 0.5, 0.4}, 0.1), course);
  CHECK(out.status == Status::left_domain);
  CHECK(std::abs(out.time + 0.1 - std::asin(5.0 / 6) / (2 * std::acos(-1))) < 1e-7);

  const Vec3 seed{0.1, 0.5, 0.5};
  const auto growing = [](Vec3, double t) { return Vec3{t, 0, 0}; };
  const Particle late = trace_one(*field_of(geometry, growing, {0, 0.5, 1}), seed, course);
  CHECK(late.status == Status::out_of_time);
  CHECK(late.point.x == doctest::Approx(0.6));
  CHECK(trace_one(*field_of(geometry, growing), seed, course).status == Status::stagnant);

  const auto broken = field_of(geometry, [](Vec3 p, double) {
    return Vec3{p.x > 0.7 ? NAN : 1, 0, 0};
  });
  for (const Method method : {Method::rk4, Method::rk45}) {
    const Particle bad = trace_one(*broken, seed, {0.01, method, 100});
    CHECK(bad.status == Status::bad_value);
    CHECK(std::abs(bad.point.x - 0.6) < 0.15);
  }
}

}  // namespace
}  // namespace codims::testing
