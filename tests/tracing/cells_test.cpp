#include <doctest/doctest.h>
#include <fmt/core.h>

#include <numeric>

#include "tests/tracing/meshes.hpp"

namespace codims::testing {
namespace {

using namespace tracing;

Geometry rough(Cut cut, MeshRecipe recipe = {}) {
  recipe.jitter = cut == Cut::voxels ? 0 : 0.2;
  recipe.shuffled = true;
  return cut_mesh(cut, recipe).geometry;
}

std::vector<Vec3> middle_seeds(std::size_t count = 60) {
  return random_points(count, {0.2, 0.2, 0.05}, {0.8, 0.8, 0.95});
}

// All must take their steps.
double worst_error(const FlowField& flow, std::span<const Vec3> seeds, const Course& course,
                   const std::function<Vec3(std::size_t seed)>& expected) {
  const std::vector<Particle> ends = trace(flow, seeds, course);
  double worst = 0;
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    REQUIRE(status_name(ends[i].status) == "done");
    worst = std::max(worst, length(ends[i].point - expected(i)));
  }
  return worst;
}

double rotation_error(const Geometry& geometry) {
  const std::vector<Vec3> seeds = middle_seeds();
  return worst_error(*field_of(geometry, spin), seeds, {0.004, Method::rk4, 200},
                     [&](std::size_t i) { return turned(seeds[i], 0.8); });
}

// A flow along x and y. Some of the seeds run along faces and edges, and through points.
void check_straight_exits(const Geometry& geometry, double tolerance = 1e-8) {
  std::vector<Vec3> seeds = random_points(25, {0, 0, 0}, {0.9, 0.9, 1});
  seeds.insert(seeds.end(), {{0, 0, 0}, {0, 0.5, 0.5}, {0.125, 0.125, 0.125}, {0, 0.3, 1}});
  for (const Vec3 velocity : {Vec3{1, 0, 0}, Vec3{1, 1, 0}}) {
    const auto flow = field_of(geometry, [&](Vec3, double) { return velocity; });
    for (const double dt : {0.013, 0.125, 1e9}) {
      const std::vector<Particle> ends = trace(*flow, seeds, {dt, Method::rk4, 1000});
      for (std::size_t i = 0; i < seeds.size(); ++i) {
        const double time = 1 - std::max(seeds[i].x, velocity.y * seeds[i].y);
        CAPTURE(i);
        CAPTURE(dt);
        REQUIRE(status_name(ends[i].status) == "left_domain");
        REQUIRE(std::abs(ends[i].time - time) < tolerance);
        REQUIRE(length(ends[i].point - (seeds[i] + time * velocity)) < 2 * tolerance);
      }
    }
  }
}

TEST_CASE("a linear flow is exact in warped cells of every type and winding") {
  for (const Cut cut : solid_cuts) {
    CAPTURE(cut);
    const Geometry geometry = rough(cut);
    for_each_target([&] { CHECK(rotation_error(geometry) < 1e-6); });
    check_straight_exits(geometry);
    check_straight_exits(cut_mesh(cut, {.n = 4}).geometry);
  }
}

TEST_CASE("a standard cell has the shape functions of VTK") {
  const double r = 0.2;
  const double s = 0.3;
  const double t = 0.4;
  const auto layers = [&](const std::vector<double>& base) {
    std::vector<double> weights;
    for (const double share : {1 - t, t}) {
      for (const double weight : base) weights.push_back(share * weight);
    }
    return weights;
  };
  const std::vector<double> quad{(1 - r) * (1 - s), r * (1 - s), r * s, (1 - r) * s};
  std::vector<double> pyramid = layers(quad);
  pyramid.resize(4);
  pyramid.push_back(t);
  const std::vector<Vec3> base{{0, 0, 0}, {1, 0.1, 0.2}, {1.3, 0.9, -0.1}, {-0.1, 1.2, 0.1}};
  for (const auto& example :
       std::map<CellType, std::vector<double>>{{CellType::hexahedron, layers(quad)},
                                               {CellType::wedge, layers({1 - r - s, r, s})},
                                               {CellType::pyramid, pyramid}}) {
    const std::vector<double>& weights = example.second;
    const std::size_t ring = example.first == CellType::wedge ? 3 : 4;
    std::vector<Vec3> points;
    Lists cell(1);
    Vec3 place{};
    Vec3 expected{};
    for (std::uint32_t i = 0; i < weights.size(); ++i) {
      points.push_back(i < ring ? base[i] : 0.7 * base[i - ring] + Vec3{0.2, 0.1, 0.8 + 0.05 * i});
      cell[0].push_back(i);
      place = place + weights[i] * points[i];
      expected = expected + weights[i] * swirl(points[i], 0);
    }
    const std::vector types{static_cast<std::uint8_t>(example.first)};
    const auto flow =
        field_of({Mesh{array_of_points(points), array_of(types), lists_of(cell)}}, swirl);
    const Particle end = trace_one(*flow, place, {0.01, Method::euler, 1});
    CHECK(length(100 * (end.point - place) - expected) < 1e-6);
    const Stencil stencil = flow->domain().stencil(0, place);
    CHECK(length(flow->interval(0).at(stencil, 0) - expected) < 1e-7);
  }
}

TEST_CASE("a path in a mixed mesh depends neither on other particles nor on pauses") {
  const auto flow = field_of(rough(Cut::mixed), draining, evenly(0, 2, 5));
  const std::vector<Vec3> seeds = random_points(200, {0, 0, 0}, {1, 1, 1});
  for (const Method method : {Method::rk4, Method::rk45}) {
    Course course{0.03, method, 50};
    const std::vector<Particle> together = trace(*flow, seeds, course);
    course.window = 7;
    for (std::size_t i = 0; i < seeds.size(); i += 3) {
      Particle alone = release(*flow, seeds[i], 0);
      while (alone.status == Status::moving) advance(*flow, course, std::span(&alone, 1));
      REQUIRE(alone.point == together[i].point);
      REQUIRE(alone.time == together[i].time);
    }
  }
}

TEST_CASE("paths do not depend on scale, on distance from the origin, or on seams") {
  const std::vector<Vec3> seeds = middle_seeds();
  for (const Cut cut : {Cut::hexahedra, Cut::mixed, Cut::polyhedra, Cut::quads}) {
    CAPTURE(cut);
    const Course course{0.01, Method::rk4, 100};
    const std::vector<Particle> plain = trace(*field_of(rough(cut), swirl), seeds, course);
    const auto seamed = field_of(rough(cut, {.seam_at_x = 0.5}), swirl);
    CHECK(worst_error(*seamed, seeds, course, [&](std::size_t i) { return plain[i].point; }) <
          2e-6);
    for (const std::pair<double, double>& change : {std::pair{1e-6, 0.0}, {1, 1e6}, {1e20, 0}}) {
      const double scale = change.first;
      const Vec3 shift = change.second * Vec3{1, -1, 1};
      const auto warp = [&](Vec3 p) { return scale * p + shift; };
      const auto flow = field_of(rough(cut, {.warp = warp}), [&](Vec3 p, double time) {
        return scale * swirl((1 / scale) * (p - shift), time);
      });
      std::vector<Vec3> moved(seeds.size());
      std::transform(seeds.begin(), seeds.end(), moved.begin(), warp);
      CHECK(worst_error(*flow, moved, course, [&](std::size_t i) { return warp(plain[i].point); }) <
            2e-6 * scale);
    }
  }
}

TEST_CASE("thin, flat and folded cells lose no particle") {
  // The second layer of cubes along x gets this share of its thickness.
  for (const double share : {1e-3, 1e-7, 1e-11, 0.0, -0.3}) {
    const auto squeeze = [&](Vec3 p) {
      if (std::abs(p.x - 0.5) < 0.01) p.x = 0.25 + 0.25 * share;
      return p;
    };
    CAPTURE(share);
    for (const Geometry& geometry : {cut_mesh(Cut::hexahedra, {.n = 4, .warp = squeeze}).geometry,
                                     cut_mesh(Cut::wedges, {.n = 4, .warp = squeeze}).geometry,
                                     tet_mesh({.n = 4, .warp = squeeze})}) {
      CHECK(rotation_error(geometry) < 1e-6);
      check_straight_exits(geometry);
    }
  }
}

TEST_CASE("a tangled mesh loses no particle") {
  for (const Cut cut : solid_cuts) {
    CAPTURE(cut);
    // Beyond half a cube, points pass their neighbours.
    const Geometry tangled = cut_mesh(cut, {.jitter = 0.6}).geometry;
    CHECK(rotation_error(tangled) < 1e-3);
    // A seed on a wall may be moved off it by some millionths.
    check_straight_exits(tangled, 1e-5);
    for (const int n : {4, 5}) check_straight_exits(cut_mesh(cut, {n, 0.6}).geometry, 1e-5);
  }
}

TEST_CASE("a particle crosses the gap between pieces that do not quite meet") {
  // Each side of the seam warps its own faces, by up to a fiftieth of a cell.
  Geometry geometry = cut_mesh(Cut::hexahedra, {.n = 4, .seam_at_x = 0.5}).geometry;
  std::vector<Vec3> points(geometry.point_count());
  for (std::size_t i = 0; i < points.size(); ++i) {
    points[i] = geometry.point(i);
    if (points[i].x == 0.5) points[i].x += 0.0025 * std::sin(static_cast<double>(i));
  }
  std::get<Mesh>(geometry.shape).points = array_of_points(points);
  const auto flow = field_of(geometry, [](Vec3, double) { return Vec3{1, 0, 0}; });
  for (const double dt : {0.001, 0.1}) {
    for (const Particle& end :
         trace(*flow, random_points(40, {0, 0.1, 0.1}, {0.4, 0.9, 0.9}), {dt, Method::rk4, 2000})) {
      REQUIRE(end.point.x == doctest::Approx(1));
    }
  }
}

TEST_CASE("no particle leaks through the walls of any cell type") {
  const std::vector<Vec3> seeds = random_points(40, {0, 0, 0}, {1, 1, 1});
  const Velocity no_slip = [](Vec3 p, double t) {
    const bool on_wall = largest_component(p - Vec3{0.5, 0.5, 0.5}) > 0.499;
    return on_wall ? Vec3{} : swirl(p, t) + Vec3{1, 0.5, 0};
  };
  for (const Cut cut : solid_cuts) {
    for (const Velocity& velocity : {no_slip, Velocity(swirl)}) {
      const auto flow = field_of(rough(cut), velocity);
      for (const Course& course : {Course{0.02, Method::rk4, 150}, Course{-0.7, Method::rk4, 20},
                                   Course{0.3, Method::euler, 50}, Course{0.5, Method::rk45, 3}}) {
        for (const Particle& end : trace(*flow, seeds, course)) {
          CAPTURE(cut);
          CAPTURE(largest_component(end.point - Vec3{0.5, 0.5, 0.5}) - 0.5);
          REQUIRE((end.status == Status::done || end.status == Status::stagnant));
          REQUIRE(flow->domain().find(end.point) != no_cell);
        }
      }
    }
  }
}

TEST_CASE("a warped round wall holds a flow along it") {
  const auto to_cylinder = [](Vec3 p) {
    const Vec3 arm{p.x - 0.5, p.y - 0.5, 0};
    const double shrink = arm == Vec3{} ? 1 : largest_component(arm) / length(arm);
    return turned(Vec3{0.5, 0.5, p.z} + shrink * arm, 0.1 * p.z);
  };
  for (const Cut cut : {Cut::hexahedra, Cut::mixed}) {
    const auto flow = field_of(cut_mesh(cut, {.warp = to_cylinder}).geometry, [](Vec3 p, double) {
      return spin(p) + Vec3{0, 0, 0.25};
    });
    const Particle end = trace_one(*flow, {0.998, 0.5, 0}, {0.003, Method::rk4, 5000});
    CHECK(end.status == Status::left_domain);
    CHECK(end.point.z == doctest::Approx(1));
  }
}

TEST_CASE("a flat mesh may lie in any plane") {
  const std::array<Vec3, 3> axes{{{0.6, 0, 0.8}, {-0.48, 0.8, 0.36}, {-0.64, -0.6, 0.48}}};
  const auto turn = [&](Vec3 v) { return v.x * axes[0] + v.y * axes[1] + v.z * axes[2]; };
  const auto back = [&](Vec3 v) { return Vec3{dot(v, axes[0]), dot(v, axes[1]), dot(v, axes[2])}; };
  std::vector<Vec3> seeds = middle_seeds();
  for (Vec3& seed : seeds) seed = turn({seed.x, seed.y, seed.z < 0.8 ? 0 : seed.z});
  for (const Cut cut : flat_cuts) {
    CAPTURE(cut);
    const auto flow =
        field_of(rough(cut, {.warp = turn}), [&](Vec3 p, double) { return turn(spin(back(p))); });
    for_each_target([&] {
      CHECK(worst_error(*flow, seeds, {0.004, Method::rk4, 200},
                        [&](std::size_t i) { return turn(turned(back(seeds[i]), 0.8)); }) < 1e-6);
    });
    CHECK(release(*flow, turn({1.01, 0.5, 0}), 0).status == Status::seed_outside);
    check_straight_exits(rough(cut));
  }
}

TEST_CASE("a polygon of many corners is one cell") {
  const std::vector<Vec3> points{{0, 0, 0}, {0.4, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}};
  const std::vector types{static_cast<std::uint8_t>(polygon_type)};
  const Geometry polygon{
      Mesh{array_of_points(points), array_of(types), lists_of({{0, 1, 2, 3, 4}})}};
  CHECK(rotation_error(polygon) < 1e-6);
  check_straight_exits(polygon);
}

TEST_CASE("a prism of five or six sides is one cell, and so is a strip of triangles") {
  const auto check = [](CellType type, const std::vector<Vec3>& points) {
    Lists cell{std::vector<std::uint32_t>(points.size())};
    std::iota(cell[0].begin(), cell[0].end(), 0);
    const std::vector types{static_cast<std::uint8_t>(type)};
    const Geometry geometry{Mesh{array_of_points(points), array_of(types), lists_of(cell)}};
    CHECK(rotation_error(geometry) < 1e-6);
    check_straight_exits(geometry);
  };
  const auto raised = [](std::vector<Vec3> ring) {
    for (const Vec3 point : std::vector(ring)) ring.push_back(point + Vec3{0, 0, 1});
    return ring;
  };
  check(pentagonal_prism_type, raised({{0, 0, 0}, {0.4, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}));
  check(hexagonal_prism_type,
        raised({{0, 0, 0}, {0.4, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0.3, 1, 0}, {0, 1, 0}}));
  check(strip_type, {{0, 0, 0}, {0, 1, 0}, {0.4, 0, 0}, {1, 1, 0}, {1, 0, 0}});
}

TEST_CASE("polyhedra meet in a warped face of many corners, which is one face of a patch") {
  constexpr std::uint32_t sides = 7;
  std::vector<Vec3> points;
  Lists rings(3);
  for (std::uint32_t i = 0; i < 3 * sides; ++i) {
    const std::uint32_t level = i / sides;
    const double height = level == 1 ? 0.5 + 0.1 * std::sin(i) : level / 2.0;
    points.push_back(turned({1.1, 0.5, height}, static_cast<double>(i % sides) / sides));
    rings[level].push_back(i);
  }
  Lists faces;
  Lists cells(2);
  Lists faces_of_cells(2);
  for (std::uint32_t cell = 0; cell < 2; ++cell) {
    faces.push_back(rings[cell]);
    faces.emplace_back(rings[cell + 1].rbegin(), rings[cell + 1].rend());
    for (std::uint32_t i = 0; i < sides; ++i) {
      const std::uint32_t a = rings[cell][i];
      const std::uint32_t b = rings[cell][(i + 1) % sides];
      faces.push_back({a, b, b + sides, a + sides});
      cells[cell].insert(cells[cell].end(), {a, a + sides});
    }
    faces_of_cells[cell].resize(sides + 2);
    std::iota(faces_of_cells[cell].begin(), faces_of_cells[cell].end(), cell * (sides + 2));
  }
  const std::vector<std::uint8_t> types(2, static_cast<std::uint8_t>(CellType::polyhedron));
  const auto flow = field_of({Mesh{array_of_points(points), array_of(types), lists_of(cells),
                                   lists_of(faces_of_cells), lists_of(faces)}},
                             [](Vec3 p, double) {
                               return spin(p) + Vec3{0, 0, 1};
                             });
  CHECK(flow->domain().outer_faces().size() == 2 * (sides + 3));
  const std::vector<Vec3> seeds = middle_seeds();
  const std::vector<Particle> ends = trace(*flow, seeds, {0.004, Method::rk4, 300});
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    const Vec3 exit = turned({seeds[i].x, seeds[i].y, 1}, 1 - seeds[i].z);
    REQUIRE(length(ends[i].point - exit) < 1e-6);
    REQUIRE(as_set(flow->domain().points_of_face(ends[i].cell)) == rings[2]);
  }
}

TEST_CASE("a step that lands a hair beyond an outlet ends on it") {
  for (const Geometry& geometry : {unit_grid(4), tet_mesh({}), rough(Cut::hexahedra)}) {
    const auto flow = field_of(geometry, [](Vec3, double) { return Vec3{1, 0, 0}; });
    const Particle end = trace_one(*flow, {0.5 + 4e-8, 0.43, 0.57}, {0.125, Method::rk4, 9});
    CHECK(end.status == Status::left_domain);
    CHECK(end.step == 4);
    CHECK(std::abs(end.point.x - 1) < 1e-12);
  }
}

TEST_CASE("quadratic cells count by their corners, and marker cells not at all") {
  Geometry geometry = cut_mesh(Cut::hexahedra).geometry;
  Lists cells{{0, 1, 2}, {0, 1}};
  std::vector<std::uint8_t> types{5, 3};
  for (std::size_t cell = 0; cell < geometry.cell_count(); ++cell) {
    const Corners corners = corners_of(geometry, cell);
    cells.emplace_back(corners.begin(), corners.end()).resize(20);
    types.push_back(25);
  }
  Mesh& mesh = std::get<Mesh>(geometry.shape);
  mesh.cell_points = lists_of(cells);
  mesh.cell_types = array_of(types);
  CHECK(rotation_error(geometry) < 1e-6);
  const auto session = session_with({{"a.flow", std::make_shared<AnalyticFlow>(geometry, spin)}});
  session->run(fmt::format("SELECT * FROM trace('a.flow', {}, steps => 2)", seeds_query(9)));
  REQUIRE(session->warnings().size() == 2);
  CHECK(mentions(session->warnings()[0], "by their corners"));
  CHECK(mentions(session->warnings()[1], "no volume"));
}

TEST_CASE("the literal procedure gives the paths of trace in every cell type") {
  for (const Cut cut : {Cut::mixed, Cut::polyhedra, Cut::collapsed, Cut::polygons}) {
    const auto flow = std::make_shared<AnalyticFlow>(rough(cut, {.n = 3}), swirl);
    if (cut == Cut::mixed) flow->fields_[0].location = FieldInfo::Location::cells;
    flow->patches_ = cut_mesh(cut, {.n = 3}).patches;
    const auto session = session_with({{"a.flow", flow}});
    session->set("dt", 0.05);
    session->run(
        fmt::format("CREATE VIEW Particles AS SELECT * FROM particles({})", seeds_query(20)));
    const auto rows = [&](const char* fuse) {
      return session->run(
          fmt::format("SET fuse = {}; Begin TCP procedure for i = 1 to 5 do"
                      " select part-id, trajectory(p.part-id, p.point, v.velocity)"
                      " from Particles p, cells('a.flow') g, velocities('a.flow') v"
                      " where contains(p.point, g.tetrahedron) and"
                      " matches(g.tetrahedron, v.point, p.time-instant) end TCP procedure",
                      fuse));
    };
    const auto sum = [](const Result& result) {
      Vec3 total{};
      for (const Vec3 point : result.column("point").values<Vec3>()) total = total + point;
      return total;
    };
    const Result fused = rows("true");
    const Result literal = rows("false");
    CHECK(fused.size() >= 90);
    CHECK(literal.size() == fused.size());
    CHECK(length(sum(literal) - sum(fused)) < 1e-5);
  }
}

}  // namespace
}  // namespace codims::testing
