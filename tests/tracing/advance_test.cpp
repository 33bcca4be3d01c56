#include <doctest/doctest.h>

#include "tests/tracing/flows.hpp"

namespace codims::testing {
namespace {

using namespace tracing;

Course steps_of(double dt, std::int64_t steps, Method method = Method::rk4) {
  return {dt, method, steps};
}

std::vector<Geometry> unit_cubes() {
  return {tet_mesh({}), tet_mesh({.jitter = 0.2, .shuffled = true}), unit_grid(7)};
}

const std::vector<Vec3> inner_seeds = random_points(150, {0.2, 0.2, 0.05}, {0.8, 0.8, 0.95});

// Every seed must end where `expected` says, after all of its steps.
void check_ends(const FlowField& flow, std::span<const Vec3> seeds, const Course& course,
                const std::function<Vec3(Vec3)>& expected, double tolerance, double start = 0) {
  const std::vector<Particle> ends = trace(flow, seeds, course, start);
  double worst = 0;
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    REQUIRE(status_name(ends[i].status) == "done");
    REQUIRE(ends[i].step == course.last_step);
    REQUIRE(is_finite(ends[i].point));
    worst = std::max(worst, length(ends[i].point - expected(seeds[i])));
  }
  CHECK(worst <= tolerance);
}

TEST_CASE("a rotation is followed forward and backward in every kind of domain") {
  for (const Geometry& geometry : unit_cubes()) {
    const auto flow = field_of(geometry, spin);
    for_each_target([&] {
      for (const double dt : {0.004, -0.004}) {
        check_ends(
            *flow, inner_seeds, steps_of(dt, 200), [&](Vec3 p) { return turned(p, 200 * dt); },
            5e-7);
      }
    });
  }
}

// One particle at a time in float64, with a search for every sample.
Vec3 plain_rk4(const Flow& flow, Vec3 point, double time, const Course& course) {
  const auto velocity = [&](Vec3 at, double when) {
    Vec3 found{};
    Flow::Sample outcome{};
    flow.sample({&at, 1}, {&when, 1}, {&found, 1}, {&outcome, 1});
    return found;
  };
  const double h = course.dt;
  for (std::int64_t step = 0; step < course.last_step; ++step, time += h) {
    const Vec3 a = velocity(point, time);
    const Vec3 b = velocity(point + (h / 2) * a, time + h / 2);
    const Vec3 c = velocity(point + (h / 2) * b, time + h / 2);
    const Vec3 d = velocity(point + h * c, time + h);
    point = point + (h / 6) * (a + 2 * b + 2 * c + d);
  }
  return point;
}

// A linear field would hide a sample taken from the wrong cell or snapshot.
TEST_CASE("a field that is not linear is sampled in the right cells and snapshots") {
  const auto seeds = std::span(inner_seeds).first(37);
  for (const Geometry& geometry :
       {tet_mesh({.n = 9, .jitter = 0.2, .shuffled = true}), unit_grid(23)}) {
    for (const std::vector<double>& times : {std::vector{0.0}, {0, 0.1, 0.11, 0.4, 0.45, 1}}) {
      const auto flow = field_of(geometry, swirl, times);
      for (const double dt : {0.01, -0.05}) {
        const Course course = steps_of(dt, std::lround(0.4 / std::abs(dt)));
        const double start = dt > 0 ? 0.03 : 0.48;
        for_each_target([&] {
          check_ends(
              *flow, seeds, course, [&](Vec3 p) { return plain_rk4(*flow, p, start, course); },
              1e-6, start);
        });
      }
    }
  }
}

TEST_CASE("a value beside a cell in memory does not reach it") {
  // Of this grid's two cells in each row, only the second has a corner without a value.
  const auto flow = field_of(unit_grid(2), [](Vec3 p, double) {
    return Vec3{p.x > 0.9 ? NAN : 0, 0.1, p.y};
  });
  for_each_target([&] {
    check_ends(
        *flow, std::vector<Vec3>{{0.2, 0.45, 0.1}}, steps_of(0.1, 10),
        [](Vec3) {
          return Vec3{0.2, 0.55, 0.6};
        },
        1e-6);
  });
}

TEST_CASE("errors fall with the order of the method") {
  const auto flow = field_of(tet_mesh({.jitter = 0.2}), spin);
  const Vec3 seed{0.7, 0.5, 0.5};
  const auto order = [&](Method method, int steps) {
    const auto error = [&](int n) {
      return length(trace_one(*flow, seed, steps_of(1.0 / n, n, method)).point - seed);
    };
    return std::log2(error(steps) / error(2 * steps));
  };
  CHECK(order(Method::rk4, 12) == doctest::Approx(4).epsilon(0.03));
  CHECK(order(Method::euler, 400) == doctest::Approx(1).epsilon(0.03));
}

TEST_CASE("the size and the place of a float64 mesh do not change its paths") {
  const auto original = field_of(tet_mesh({.jitter = 0.2}), swirl);
  const std::vector<Particle> expected = trace(*original, inner_seeds, steps_of(0.01, 100));
  for (const auto& change : {std::pair{1e-6, 0.0}, {1e-15, 0.0}, {1e18, 0.0}, {1.0, 1e6}}) {
    const double scale = change.first;
    const Vec3 shift = change.second * Vec3{1, -2, 0.5};
    const auto there = [&](Vec3 p) { return scale * p + shift; };
    const auto back = [&](Vec3 p) { return (1 / scale) * (p - shift); };
    const auto flow = field_of(tet_mesh({.jitter = 0.2, .warp = there}),
                               [&](Vec3 p, double t) { return scale * swirl(back(p), t); });
    for (std::size_t i = 0; i < inner_seeds.size(); ++i) {
      const Particle end = trace_one(*flow, there(inner_seeds[i]), steps_of(0.01, 100));
      REQUIRE(length(back(end.point) - expected[i].point) < 2e-6);
    }
  }
}

TEST_CASE("a grid may be sheared, mirrored, far from the origin or flat") {
  const Vec3 far{3e6, -1e6, 2e6};
  const UniformGrid sheared{{12, 9, 10},
                            far + Vec3{2, -1.2, -0.6},
                            {{{-0.3, 0.04, 0}, {0.03, 0.35, 0.02}, {0.02, 0, 0.25}}}};
  std::vector<Vec3> seeds = inner_seeds;
  for (Vec3& seed : seeds) seed = seed + far;
  const auto flow = field_of({sheared}, [&](Vec3 p, double) { return spin(p - far); });
  const auto flat = field_of({UniformGrid{{6, 6, 1}, {}, {{{0.2, 0, 0}, {0, 0.2, 0}, {}}}}}, spin);
  for_each_target([&] {
    check_ends(
        *flow, seeds, steps_of(0.004, 100), [&](Vec3 p) { return far + turned(p - far, 0.4); },
        1e-6);
    check_ends(
        *flat, std::vector<Vec3>{{0.3, 0.4, 0}}, steps_of(0.004, 100),
        [](Vec3 p) { return turned(p, 0.4); }, 1e-6);
  });
}

TEST_CASE("slivers, flat cells and seams lose no particle") {
  // One layer of cubes is squeezed to a billionth of its height, and another to nothing.
  const auto squeeze = [](Vec3 p) {
    const std::array<double, 7> heights{0, 0.3, 0.3 + 1e-10, 0.6, 0.6, 0.8, 1};
    return Vec3{p.x, heights[std::lround(6 * p.y)], p.z};
  };
  for (const MeshRecipe& recipe :
       {MeshRecipe{.warp = squeeze}, MeshRecipe{.shuffled = true, .seam_at_x = 0.5},
        MeshRecipe{.extra_cells = {{100, 100, 101, 150}, {100, 101, 107, 108}}}}) {
    const auto flow = field_of(tet_mesh(recipe), spin);
    for_each_target([&] {
      check_ends(
          *flow, inner_seeds, steps_of(0.004, 250), [](Vec3 p) { return p; }, 2e-6);
    });
  }
}

TEST_CASE("velocity is linear in time, also for steps that straddle snapshots") {
  // The rate of turning is 1 + t, which linear interpolation reproduces.
  const Velocity speeding_up = [](Vec3 p, double t) { return (1 + t) * spin(p); };
  const auto turns = [](double from, double to) { return to - from + (to * to - from * from) / 2; };
  std::vector<double> many(1001);
  for (std::size_t i = 0; i < many.size(); ++i) many[i] = static_cast<double>(i) / 1000;
  for (const Geometry& geometry : {tet_mesh({.n = 3, .jitter = 0.2}), unit_grid(3)}) {
    for (const std::vector<double>& times :
         {std::vector{0.0, 0.0131, 0.2, 0.21, 0.777, 1.0}, many}) {
      const auto flow = field_of(geometry, speeding_up, times);
      const auto seeds = std::span(inner_seeds).first(20);
      for_each_target([&] {
        check_ends(
            *flow, seeds, steps_of(0.0025, 200), [&](Vec3 p) { return turned(p, turns(0.1, 0.6)); },
            1e-6, 0.1);
        check_ends(
            *flow, seeds, steps_of(-0.0025, 400), [&](Vec3 p) { return turned(p, turns(1, 0)); },
            1e-6, 1);
      });
    }
  }
}

TEST_CASE("the last step is cut at the end of the flow's time") {
  const auto flow = field_of(unit_grid(2),
                             [](Vec3, double t) {
                               return Vec3{t, 0, 0};
                             },
                             {0, 0.3, 1});
  const Particle cut = trace_one(*flow, {0.1, 0.5, 0.5}, steps_of(0.3, 10));
  CHECK(cut.status == Status::out_of_time);
  CHECK(cut.step == 4);
  CHECK(cut.time == 1);
  CHECK(cut.point.x == doctest::Approx(0.6).epsilon(1e-6));

  CHECK(trace_one(*flow, {0.1, 0.5, 0.5}, steps_of(0.1, 10)).status == Status::done);
  const Particle exact = trace_one(*flow, {0.1, 0.5, 0.5}, steps_of(0.1, 11));
  CHECK(exact.status == Status::out_of_time);
  CHECK(exact.step == 10);
  for (const double start : {-0.01, 1.0, 1.01}) {
    const Particle late = trace_one(*flow, {0.1, 0.5, 0.5}, steps_of(0.1, 5), start);
    CHECK(late.status == Status::out_of_time);
    CHECK(late.step == 0);
  }
}

TEST_CASE("a particle says why it stopped") {
  for (const Geometry& geometry : unit_cubes()) {
    const auto resting = field_of(geometry, [](Vec3, double) { return Vec3{}; });
    const auto waking = field_of(geometry,
                                 [](Vec3, double t) {
                                   return Vec3{t > 1 ? 0.1 : 0, 0, 0};
                                 },
                                 {0, 1, 2});
    const auto broken = field_of(geometry, [](Vec3 p, double) {
      return Vec3{1, p.x > 0.8 ? NAN : 0, 0};
    });
    for_each_target([&] {
      const Vec3 seed{0.1, 0.4, 0.3};
      CHECK(trace_one(*resting, seed, steps_of(0.1, 5)).status == Status::stagnant);
      CHECK(trace_one(*resting, seed, steps_of(0.1, 5)).step == 0);
      CHECK(trace_one(*resting, seed, steps_of(0.1, 0)).status == Status::done);
      CHECK(trace_one(*resting, {1.01, 0, 0}, steps_of(0.1, 5)).status == Status::seed_outside);
      CHECK(trace_one(*waking, seed, steps_of(0.1, 20)).point.x == doctest::Approx(0.15));
      const Particle bad = trace_one(*broken, seed, steps_of(0.01, 100));
      CHECK(bad.status == Status::bad_value);
      CHECK(bad.point.x == doctest::Approx(0.1 + bad.time));
      CHECK((bad.point.x > 0.6 && bad.point.x < 0.8 && bad.point.y == 0.4));
    });
  }
}

bool same(const Particle& a, const Particle& b) {
  return a.point == b.point && a.time == b.time && a.step == b.step && a.status == b.status;
}

TEST_CASE("a path depends on neither the other particles nor the windows") {
  const std::vector<Vec3> seeds = random_points(300, {-0.02, 0, 0}, {1, 1, 1});
  for (const Geometry& geometry : {tet_mesh({.jitter = 0.2, .seam_at_x = 0.5}), unit_grid(7)}) {
    for (const std::vector<double>& times : {std::vector{0.0}, {0, 0.3, 0.35, 1, 1.5}}) {
      const auto flow = field_of(geometry, draining, times);
      for_each_target([&] {
        std::vector<Particle> together;
        together.reserve(seeds.size());
        for (const Vec3 seed : seeds) together.push_back(release(*flow, seed, seed.z));
        std::vector<Particle> in_windows(together.rbegin(), together.rend());
        Course course = steps_of(0.03, 40);
        advance(*flow, course, together);
        for (course.window = 1, course.horizon = 0.2; course.window < 20; ++course.window) {
          advance(*flow, course, in_windows);
          course.horizon += 0.17;
        }
        for (std::size_t i = 0; i < seeds.size(); ++i) {
          REQUIRE(together[i].status != Status::moving);
          REQUIRE(same(together[i], in_windows[seeds.size() - 1 - i]));
          REQUIRE(same(together[i], trace_one(*flow, seeds[i], steps_of(0.03, 40), seeds[i].z)));
        }
      });
    }
  }
}

}  // namespace
}  // namespace codims::testing
