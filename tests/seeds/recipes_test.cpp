#include "tests/seeds/lab.hpp"

namespace codims::testing {
namespace {

TEST_CASE_FIXTURE(Lab, "residence times in a shear flow are length over speed") {
  steady("vec3(1 + y, 0, 0)");
  const Result stays = run_recipe(
      session, "residence",
      {{"flow", scratch.path("flow.vti")},
       {"dt", 0.03},
       {"steps", 200},
       {"seeds", scratch.write("seeds.csv",
                               "x,y,z,time\n-1,-0.5,0,1\n-1,0,0,2\n-1,0.6,0,3\n-1,-0.9,0,4\n")}});
  REQUIRE(stays.size() == 2);
  CHECK(stays.at(0, "longest").real() == about(6));
  CHECK(stays.at(1, "status") == Value("left_domain"));
  CHECK(stays.at(1, "mean").real() == about((4 + 2 + 1.25) / 3));
  CHECK(stays.at(1, "median").real() == about(2));
}

TEST_CASE_FIXTURE(Lab, "a circle crosses a plane through its middle every half turn") {
  steady("vec3(-y, x, 0)");
  const Result crossings = run_recipe(session, "crossings",
                                      {{"flow", scratch.path("flow.vti")},
                                       {"seeds", scratch.write("seeds.csv", "0.5,0,0\n")},
                                       {"dt", 0.002},
                                       {"steps", 4500},
                                       {"x0", 0},
                                       {"y0", 0},
                                       {"z0", 0},
                                       {"nx", 1},
                                       {"ny", 0},
                                       {"nz", 0}});
  REQUIRE(crossings.size() == 3);
  for (std::size_t k = 0; k < 3; ++k) {
    const int way = k == 1 ? 1 : -1;
    CHECK(crossings.at(k, "time").real() == about(M_PI * (0.5 + static_cast<double>(k))));
    CHECK(crossings.at(k, "point").vec3().y == about(-0.5 * way));
    CHECK(crossings.at(k, "direction") == Value(way));
  }
}

TEST_CASE_FIXTURE(Lab, "the FTLE of a saddle is its rate, and that of a shear is known too") {
  const auto check = [&](const std::string& velocity, double dt, double expected) {
    Lab lab;
    lab.steady(velocity);
    const Result ftle = run_recipe(
        lab.session, "ftle",
        {{"flow", lab.scratch.path("flow.vti")}, {"n", 6}, {"t0", 0}, {"dt", dt}, {"steps", 20}});
    REQUIRE(ftle.size() == 216);
    std::size_t known = 0;
    for (std::size_t row = 0; row < ftle.size(); ++row) {
      if (ftle.at(row, "ftle").is_null()) continue;
      ++known;
      CHECK(ftle.at(row, "ftle").real() == doctest::Approx(expected).epsilon(1e-4));
    }
    CHECK(known > 50);
    CHECK(known < 216);
  };
  check("vec3(0.5 * x, -0.2 * y, -0.3 * z)", 0.05, 0.5);
  check("vec3(0.5 * x, -0.2 * y, -0.3 * z)", -0.05, 0.3);
  check("vec3(z, 0, 0)", 0.05, std::log((1 + std::sqrt(5)) / 2));
}

TEST_CASE_FIXTURE(Lab, "the FTLE of a flat or a thin flow is known too") {
  for (const auto& [layers, rows] : {std::pair(1, 72), std::pair(2, 216)}) {
    session.run(fmt::format(
        "COPY (SELECT point, vec3(0.5 * x, -0.5 * y, 0) AS u FROM seed_lattice(vec3(-1, -1, 0), "
        "vec3(1, 1, 1e-3), vec3(3, 3, {}))) TO {}",
        layers, quote_text(scratch.path("thin.vti"))));
    Session fresh;
    const Result ftle = run_recipe(
        fresh, "ftle",
        {{"flow", scratch.path("thin.vti")}, {"n", 6}, {"t0", 0}, {"dt", 0.01}, {"steps", 10}});
    REQUIRE(ftle.size() == rows);
    for (std::size_t row = 0; row < ftle.size(); ++row) {
      CHECK(ftle.at(row, "ftle").real() == doctest::Approx(0.5).epsilon(1e-3));
    }
  }
}

TEST_CASE_FIXTURE(Lab, "a volume is written from rows in any order, with NaN in its gaps") {
  const std::string path = quote_text(scratch.path("volume.vti"));
  const std::string lattice =
      "seed_lattice(vec3(1e6, -1, 0.1), vec3(1e6 + 1, 2, 0.4), vec3(4, 3, 5))";
  session.run("COPY (SELECT x, y, z, part_id AS n, point AS p FROM " + lattice +
              " WHERE part_id <> 7 ORDER BY hash(part_id)) TO " + path);
  CHECK(session.value("SELECT count(*) FROM " + path +
                      " WHERE n = id AND distance(p, point) < 1e-9") == Value(59));
  CHECK(session.value("SELECT id FROM " + path + " WHERE isnan(n)") == Value(7));
  CHECK(refuses("COPY (SELECT * FROM " + lattice + ", range(2)) TO " + path, "repeats"));
  CHECK(refuses("COPY (SELECT * FROM seed_box(vec3(0, 0, 0), vec3(1, 1, 1))) TO " + path,
                "even lattice"));
}

TEST_CASE_FIXTURE(Lab, "the spectral norm is the largest singular value") {
  // NumPy's linalg.norm(arange(1, 10).reshape(3, 3), 2).
  CHECK(session.value("SELECT spectral_norm(vec3(1, 4, 7), vec3(2, 5, 8), vec3(3, 6, 9))").real() ==
        about(16.84810335261421));
  CHECK(session.value("SELECT spectral_norm(vec3(0, 2, 0), vec3(2, 0, 0), vec3(0, 0, 2))") ==
        Value(2.0));
}

}  // namespace
}  // namespace codims::testing
