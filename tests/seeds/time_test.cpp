#include "tests/seeds/lab.hpp"

namespace codims::testing {
namespace {

std::string from_origin(const std::string& flow, std::string_view options) {
  return fmt::format("SELECT * FROM trace({}, seeds => (VALUES (0, 0, 0)), {})", flow, options);
}

// The time and the x of the last row.
void check_end(Lab& lab, const std::string& flow, const std::string& options, double time,
               double x) {
  CAPTURE(options);
  const Result end = lab.session.run(from_origin(flow, options + ", ends => true"));
  REQUIRE(end.size() == 1);
  CHECK(end.at(0, "time").real() == about(time));
  CHECK(end.at(0, "point").vec3().x == about(x));
}

TEST_CASE_FIXTURE(Lab, "a frozen flow is that of its instant, at a snapshot or between two") {
  const std::string flow = series({{5, 0.1}, {6, 0.3}, {8, -0.1}});
  check_end(*this, flow, "frozen => 5, dt => 0.5, steps => 8", 9, 0.4);
  check_end(*this, flow, "frozen => 5.25, dt => 0.5, steps => 8", 9.25, 0.6);
  check_end(*this, flow, "frozen => 8, dt => -0.5, steps => 8", 4, 0.4);
  CHECK(refuses(from_origin(flow, "frozen => 9"), "are 5 to 8"));
  CHECK(refuses(from_origin(flow, "frozen => 6, until => 7"), "use steps"));
}

TEST_CASE_FIXTURE(Lab, "until ends paths at that very time") {
  const std::string flow = series({{5, 0.1}, {6, 0.3}, {8, -0.1}});
  check_end(*this, flow, "until => 5.5, dt => 0.2", 5.5, 0.075);
  check_end(*this, flow, "until => 7, dt => -0.3", 7, 0);
  check_end(*this, flow, "until => 7, t0 => 6, dt => 0.3", 7, 0.2);
  check_end(*this, steady("vec3(0.25, 0, 0)"), "until => 1.1, dt => 0.25", 1.1, 0.275);
  check_end(*this, steady("vec3(0.25, 0, 0)"), "until => 1, t0 => 3, dt => -0.3", 1, -0.5);
  CHECK(refuses(from_origin(flow, "t0 => 7, until => 6"), "never comes to 6"));
}

TEST_CASE_FIXTURE(Lab, "a periodic flow repeats, with or without the snapshot that closes it") {
  for (const bool closed : {false, true}) {
    std::vector<std::pair<double, double>> speeds{{1, 0}, {1.5, 0.04}, {2.5, 0.02}};
    if (closed) speeds.emplace_back(3, 0);
    const std::string flow = series(speeds);
    const double each_cycle = 0.01 + 0.03 + 0.005;
    check_end(*this, flow, "period => 2, dt => 0.25, steps => 58", 15.5, 7 * each_cycle + 0.01);
    check_end(*this, flow, "period => 2, dt => 0.25", 21, 10 * each_cycle);
    check_end(*this, flow, "period => 2, dt => 0.25, t0 => -3.5, until => 1", 1,
              2 * each_cycle + 0.005);
    check_end(*this, flow, "period => 2, dt => -0.25, steps => 26", -3.5, -3 * each_cycle - 0.005);
    check_end(*this, flow, "period => 2, frozen => 102.75, dt => 1, steps => 3", 105.75, 0.03);
    CHECK(refuses(from_origin(flow, "period => 1"), "the snapshots span"));
    CHECK(refuses(from_origin(flow, "period => 2, until => 1e15"), "10 million"));
  }
}

TEST_CASE_FIXTURE(Lab, "a streakline is the particles of one seed at one time") {
  const std::string flow = series({{0, 0}, {2, 0.4}});
  for (const char* releases : {"releases => 4", "release_every => 0.25"}) {
    const Result streak = session.run(
        from_origin(flow, fmt::format("{}, until => 1, dt => 0.1, ends => true", releases)) +
        " ORDER BY part_id");
    REQUIRE(streak.size() == 4);
    for (std::size_t k = 0; k < 4; ++k) {
      const double start = 0.25 * static_cast<double>(k);
      CHECK(streak.at(k, "time").real() == about(1));
      CHECK(streak.at(k, "point").vec3().x == about(0.1 * (1 - start * start)));
    }
  }
  CHECK(session
            .run(fmt::format("SELECT part_id, time_instant FROM particles({}, releases => 2, "
                             "release_every => 0.5)",
                             file("timed.csv", "id,x,y,z,time\n7,0,0,0,1\n3,0,0,0,2\n")))
            .lines() == Lines{"14 1.0", "15 1.5", "6 2.0", "7 2.5"});
  CHECK(refuses(from_origin(steady("vec3(1, 0, 0)"), "releases => 3"), "give until"));
  CHECK(refuses(from_origin(flow, "release_every => 1e-30"), "releases must be"));
  CHECK(refuses(from_origin(flow, "releases => 0"), "releases must be"));
}

TEST_CASE_FIXTURE(Lab, "every keeps the seed, each n-th step and the last row") {
  const std::string flow = steady("vec3(1, 0, 0)");
  CHECK(session
            .run("SELECT step, status FROM (" +
                 from_origin(flow, "dt => 0.095, steps => 50, every => 4") + ")")
            .lines() == Lines{"0 NULL", "4 NULL", "8 NULL", "11 left_domain"});
  CHECK(refuses(from_origin(flow, "every => 0"), "every must be 1 or more"));
}

TEST_CASE_FIXTURE(Lab, "a step and a duration that were chosen are told") {
  const std::string flow = series({{0, 0.1}, {2, 0.1}});
  session.run(from_origin(flow, "dt => 0.5, steps => 2"));
  CHECK(session.notes().empty());
  session.run(from_origin(flow, "ends => true"));
  CHECK(session.notes() == Lines{"traced with dt 1 until time 2"});
}

}  // namespace
}  // namespace codims::testing
