#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "tests/plugins/examples.hpp"

#ifdef CODIMS_WITH_TRACING
namespace codims::testing {
namespace {

// u = (2, -y / 2, z) in the cube from -4 to 4. It is linear, so interpolation adds no error.
std::string linear_flow() {
  std::string values;
  for (int corner = 0; corner < 8; ++corner) {
    values += fmt::format("2 {} {} ", (corner & 2) != 0 ? -2 : 2, (corner & 4) != 0 ? 4 : -4);
  }
  return R"(<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian">
<ImageData WholeExtent="0 1 0 1 0 1" Origin="-4 -4 -4" Spacing="8 8 8"><Piece Extent="0 1 0 1 0 1">
<PointData><DataArray type="Float64" Name="U" NumberOfComponents="3" format="ascii">)" +
         values + "</DataArray></PointData></Piece></ImageData></VTKFile>";
}

// The solution of tau x'' + x' = k x that starts at rest at 1.
double in_strain(double k, double tau, double t) {
  const double root = std::sqrt(1 + 4 * k * tau);
  const double fast = (-1 - root) / (2 * tau);
  const double slow = (-1 + root) / (2 * tau);
  return (slow * std::exp(fast * t) - fast * std::exp(slow * t)) / (slow - fast);
}

struct StokesRun {
  int steps_inside = 0;   // of the particle that starts far from the boundary
  int steps_leaving = 0;  // and of the one that starts near it
  double uniform_error = 0;
  double strain_error = 0;
};

StokesRun run_stokes(const PluginBuild& build, double tau, int steps) {
  const Scratch scratch;
  const Finished run = run_process(
      {{"query", "-f", source_path("examples/plugins/inertial.sql"), "--plugin",
        build.library("inertial"), "-p", "flow=" + scratch.write("flow.vti", linear_flow()), "-p",
        "seeds=" + scratch.write("seeds.csv", "part_id,x,y,z\n0,0,1,1\n1,3.5,0,0\n2,9,9,9\n"), "-p",
        fmt::format("tau={}", tau), "-p", fmt::format("dt={}", 1.0 / steps), "-p",
        fmt::format("number-iterations={}", steps)},
       build.program});
  REQUIRE(run.err == "");
  REQUIRE(run.out.starts_with("i,part_id,time_instant,x,y,z,particle_velocity_x,"));
  std::string cells = run.out.substr(run.out.find('\n'));
  std::replace(cells.begin(), cells.end(), ',', ' ');
  std::istringstream rows(cells);
  StokesRun found;
  for (double i = 0, id = 0, t = 0, x = 0, y = 0, z = 0, wx = 0, wy = 0, wz = 0;
       rows >> i >> id >> t >> x >> y >> z >> wx >> wy >> wz;) {
    ++(id == 0 ? found.steps_inside : found.steps_leaving);
    if (id != 0) continue;
    const double gained = 1 - std::exp(-t / tau);
    found.uniform_error =
        std::max({found.uniform_error, std::abs(t - i / steps), std::abs(wx - 2 * gained),
                  std::abs(x - 2 * (t - tau * gained))});
    found.strain_error = std::max({found.strain_error, std::abs(y - in_strain(-0.5, tau, t)),
                                   std::abs(z - in_strain(1, tau, t))});
  }
  return found;
}

}  // namespace

void check_inertial_particles(const PluginBuild& build) {
  const StokesRun coarse = run_stokes(build, 0.25, 50);
  const StokesRun fine = run_stokes(build, 0.25, 100);
  CHECK(fine.steps_inside == 100);
  // 2 (t - tau (1 - exp(-t / tau))) reaches 0.5 at t = 0.4604.
  CHECK(fine.steps_leaving == 46);
  CHECK(fine.uniform_error < 1e-12);
  CHECK(fine.strain_error < 1e-4);
  CHECK(coarse.strain_error / fine.strain_error == doctest::Approx(4).epsilon(0.05));

  // A light particle follows the flow, though its response is far faster than a step.
  CHECK(run_stokes(build, 1e-6, 100).strain_error < 1e-4);
}

TEST_CASE("inertial particles follow the solution for Stokes drag") {
  check_inertial_particles({});
}

}  // namespace codims::testing
#endif
