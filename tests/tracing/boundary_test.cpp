#include <doctest/doctest.h>

#include <numbers>

#include "tests/tracing/flows.hpp"

namespace codims::testing {
namespace {

using namespace tracing;

Velocity uniform(Vec3 velocity) {
  return [velocity](Vec3, double) { return velocity; };
}

void check_none_leaves(const FlowField& flow, std::span<const Vec3> seeds, const Course& course) {
  for (const Particle& end : trace(flow, seeds, course)) {
    REQUIRE((end.status == Status::done || end.status == Status::stagnant));
    REQUIRE(flow.domain().find(end.point) != no_cell);
  }
}

TEST_CASE("a path ends on the boundary, at its crossing time") {
  // Some of these run along faces and edges, and through points.
  std::vector<Vec3> seeds = random_points(40, {0, 0, 0}, {0.9, 1, 1});
  seeds.insert(seeds.end(),
               {{0, 0, 0}, {0, 0.5, 0.5}, {0, 1, 0.5}, {0.25, 0.25, 0.25}, {0, 0.3, 0.3}});
  for (const Geometry& geometry : {tet_mesh({.n = 4}), tet_mesh({.jitter = 0.2}), unit_grid(4)}) {
    for (const Vec3 velocity : {Vec3{2, 0, 0}, Vec3{1, 1, 1}}) {
      const auto flow = field_of(geometry, uniform(velocity));
      for (const double dt : {0.013, 0.125, 5.0, 1e9, 1e30}) {
        const std::vector<Particle> ends = trace(*flow, seeds, {dt, Method::rk4, 1000});
        for (std::size_t i = 0; i < seeds.size(); ++i) {
          const double time =
              velocity.y == 0 ? (1 - seeds[i].x) / 2 : 1 - largest_component(seeds[i]);
          CAPTURE(i);
          CAPTURE(dt);
          REQUIRE(ends[i].status == Status::left_domain);
          REQUIRE(std::abs(ends[i].time - time) < 1e-9);
          REQUIRE(length(ends[i].point - (seeds[i] + time * velocity)) < 1e-9);
          REQUIRE(ends[i].step == static_cast<std::int64_t>(std::ceil((time - 1e-9) / dt)));
        }
      }
    }
  }
}

TEST_CASE("however long a step is, it ends in the domain") {
  for (const Geometry& geometry : {tet_mesh({.jitter = 0.2}), unit_grid(4)}) {
    const auto flow = field_of(geometry, draining);
    for (const double dt : {10.0, 1e4, -1e9, 1e15, 1e30, 1e300}) {
      CAPTURE(dt);
      for (const Particle& end :
           trace(*flow, random_points(100, {0, 0, 0}, {1, 1, 1}), {dt, Method::rk4, 3})) {
        REQUIRE(largest_component(end.point - Vec3{0.5, 0.5, 0.5}) < 0.5 + 1e-6);
      }
    }
  }
}

TEST_CASE("a curved path leaves where the exact one does") {
  const auto flow = field_of(tet_mesh({.jitter = 0.2}), spin);
  // At a radius of 0.6, the circle meets the wall y = 1 where its sine is 5/6.
  const Vec3 seed = turned({1.1, 0.5, 0.4}, 0.1);
  const double turns = std::asin(5.0 / 6) / (2 * std::numbers::pi) - 0.1;
  const Particle end = trace_one(*flow, seed, {0.01, Method::rk4, 100});
  CHECK(end.status == Status::left_domain);
  CHECK(std::abs(end.time - turns) < 1e-7);
  CHECK(length(end.point - turned(seed, turns)) < 3e-7);

  const Particle back = trace_one(*flow, end.point, {-turns / 5, Method::rk4, 5});
  CHECK(length(back.point - seed) < 1e-6);
}

TEST_CASE("a step does not jump over a hole") {
  const auto flow = field_of(
      tet_mesh({.n = 10, .keeps = [](Vec3 c) { return c.y > 0.5 || std::abs(c.x - 0.55) > 0.01; }}),
      uniform({1, 0, 0}));
  const Particle blocked = trace_one(*flow, {0.45, 0.23, 0.57}, {0.4, Method::rk4, 1});
  CHECK(blocked.status == Status::left_domain);
  CHECK(blocked.point.x == doctest::Approx(0.5));
  CHECK(trace_one(*flow, {0.45, 0.51, 0.57}, {0.4, Method::rk4, 1}).point.x ==
        doctest::Approx(0.85));
  CHECK(trace_one(*flow, {0.55, 0.2, 0.5}, {0.4, Method::rk4, 1}).status == Status::seed_outside);
}

TEST_CASE("every point of a domain that is not convex is found") {
  const auto in_comb = [](Vec3 p) { return p.y < 0.125 || static_cast<int>(p.x * 8) % 2 == 0; };
  const auto domain = make_domain(tet_mesh({.n = 8, .shuffled = true, .keeps = in_comb}), "comb");
  for (const Vec3 point : random_points(3000, {0, 0, 0}, {1, 1, 1})) {
    REQUIRE((domain->find(point) != no_cell) == in_comb(point));
  }
}

TEST_CASE("no particle leaks through a wall at rest, or one that the flow runs along") {
  std::vector<Vec3> seeds = random_points(150, {0, 0, 0}, {1, 1, 1});
  seeds.insert(seeds.end(), {{0, 0.3, 0.4}, {1, 1, 0.2}, {1e-9, 0.6, 1}});
  const Velocity no_slip = [](Vec3 p, double t) {
    const bool on_wall = largest_component(p - Vec3{0.5, 0.5, 0.5}) > 0.499;
    return on_wall ? Vec3{} : swirl(p, t) + Vec3{1, 0.5, 0};
  };
  for (const Geometry& geometry : {tet_mesh({.jitter = 0.2}), unit_grid(6)}) {
    for (const Velocity& velocity : {no_slip, Velocity(swirl)}) {
      const auto flow = field_of(geometry, velocity);
      for (const double dt : {0.02, -0.3, 2.0}) {
        CAPTURE(dt);
        check_none_leaves(*flow, seeds, {dt, Method::rk4, 200});
        check_none_leaves(*flow, seeds, {dt, Method::euler, 200});
      }
    }
  }
}

TEST_CASE("a curved wall holds a flow along it, and its flat end lets the flow out") {
  const auto to_cylinder = [](Vec3 p) {
    const Vec3 arm{p.x - 0.5, p.y - 0.5, 0};
    const double shrink = arm == Vec3{} ? 1 : largest_component(arm) / length(arm);
    return Vec3{0.5, 0.5, p.z} + shrink * arm;
  };
  const auto flow = field_of(tet_mesh({.warp = to_cylinder}), [](Vec3 p, double) {
    return spin(p) + Vec3{0, 0, 0.25};
  });
  for (const double radius : {0.5, 0.499, 0.497}) {
    const Particle end = trace_one(*flow, {0.5 + radius, 0.5, 0}, {0.003, Method::rk4, 5000});
    CHECK(end.status == Status::left_domain);
    CHECK(end.point.z == doctest::Approx(1));
    CHECK(end.time == doctest::Approx(4).epsilon(1e-4));
  }
}

}  // namespace
}  // namespace codims::testing
