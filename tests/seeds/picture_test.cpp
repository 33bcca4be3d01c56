#include <codims/image.hpp>

#include "apps/tracing/picture/hull.hpp"
#include "apps/tracing/programs/flow_data.hpp"
#include "tests/seeds/lab.hpp"
#include "tests/support/process.hpp"

namespace codims::testing {
namespace {

struct Picture {
  Picture(Lab& lab, const std::string& arguments)
      : value(lab.session.value("SELECT * FROM draw_paths(" + arguments +
                                ", width => 600, height => 400, view => vec3(0, 0, 1))")) {}

  // The pixels left of the legend that are not grey, as x, y and red less blue.
  std::vector<Vec3> coloured() const {
    std::vector<Vec3> pixels;
    const auto& image = value.handle().as<Image>();
    for (std::size_t y = 0; y < image.height(); ++y) {
      for (std::size_t x = 0; x < 515; ++x) {
        const double warmth = image.row(y)[3 * x] - image.row(y)[3 * x + 2];
        if (std::abs(warmth) > 15)
          pixels.push_back({static_cast<double>(x), static_cast<double>(y), warmth});
      }
    }
    return pixels;
  }

  Value value;
};

// The cube's side is 340 pixels, about (260, 182.5).
TEST_CASE_FIXTURE(Lab, "a circular path is drawn whole, in its place") {
  const std::string paths = "trace(" + steady("vec3(-y, x, 0)") +
                            ", seeds => (VALUES (0.5, 0, 0)), dt => 0.001, steps => 6300)";
  std::vector<bool> sectors(180);
  for (const Vec3 pixel : Picture(*this, paths + ", color => 'part_id'").coloured()) {
    REQUIRE(std::abs(std::hypot(pixel.x + 0.5 - 260, pixel.y + 0.5 - 182.5) - 85) < 1.5);
    sectors[static_cast<std::size_t>(std::atan2(pixel.y - 182.2, pixel.x - 259.7) / M_PI * 90 +
                                     90)] = true;
  }
  CHECK(std::count(sectors.begin(), sectors.end(), true) == 180);
}

TEST_CASE_FIXTURE(Lab, "the quicker path is the warmer, however the rows are interleaved") {
  const std::string flow = steady("vec3(1 + y, 0, 0)");
  const std::string paths =
      "trace(" + flow +
      ", seeds => (VALUES (-0.9, -0.5, 0), (-0.9, 0.5, 0)), dt => 0.2, steps => 50)";
  const std::vector<Vec3> pixels = Picture(*this, paths).coloured();
  CHECK(pixels.size() > 600);
  CHECK(std::all_of(pixels.begin(), pixels.end(),
                    [](Vec3 pixel) { return (pixel.y < 182) == (pixel.z > 0); }));
  CHECK(Picture(*this, "(SELECT * FROM " + paths + " ORDER BY step)").coloured() == pixels);
  CHECK(!Picture(*this, paths + ", color => 'status'").coloured().empty());
  CHECK(refuses("SELECT * FROM draw_paths(" + paths + ", color => 'sped')", "\"speed\""));
  CHECK(refuses("SELECT * FROM draw_paths(" + paths + ", width => 100000)", "width must be"));
}

TEST_CASE_FIXTURE(Lab, "paths of short steps look the same wherever their rows are cut") {
  const std::string paths =
      "trace(" + steady("vec3(-2 * y, x, 0)") +
      ", seeds => (VALUES (0.7, 0, 0), (0.1, 0, 0), (0.01, 0, 0)), dt => 0.001, steps => 3000)";
  const Picture whole(*this, paths);
  CHECK(whole.coloured().size() > 500);
  for (const int rows : {1, 7, 100}) {
    const Picture cut(
        *this,
        fmt::format("(SELECT * FROM {} ORDER BY floor(step / {}.0), part_id, step)", paths, rows));
    CHECK(cut.coloured() == whole.coloured());
  }
}

TEST_CASE_FIXTURE(Lab, "in a crowd, the nearest paths are seen whichever come first") {
  const auto layers = [&](const char* heights) {
    return Picture(*this, fmt::format("trace({}, seeds => seed_lattice(vec3(-0.9, -0.1, {}), "
                                      "vec3(1, 60, 5)), dt => 0.01, steps => 30), color => 'z'",
                                      steady("vec3(1, 0, 0)"), heights))
        .coloured();
  };
  const std::vector<Vec3> pixels = layers("-0.5), vec3(-0.9, 0.1, 0.5");
  CHECK(pixels.size() > 1500);
  CHECK(std::all_of(pixels.begin(), pixels.end(), [](Vec3 pixel) { return pixel.z > 0; }));
  CHECK(layers("0.5), vec3(-0.9, 0.1, -0.5") == pixels);
}

TEST_CASE_FIXTURE(Lab, "the hull of a mesh has its outer sides and no others") {
  const Value flow = session.value(
      fmt::format("SELECT * FROM flow((SELECT * FROM cells({0}) WHERE id > 1), velocities({0}))",
                  steady("vec3(1, 0, 0)")));
  // Three squares of an L, two cells deep.
  CHECK(tracing::hull_of(*flow.handle().as<tracing::FlowData>().geometry(0)).faces.size() ==
        2 * 3 + 2 * 8);
}

TEST_CASE_FIXTURE(Lab, "the command takes generators, draws, and counts the particles") {
  steady("vec3(1, 0, 0)");
  const auto trace = [&](const std::string& seeds, const std::string& output) {
    return run_codims({"trace", scratch.path("flow.vti"), "--seeds", seeds, "--dt", "0.1",
                       "--steps", "8", "-o", scratch.path(output)});
  };
  CHECK(trace("line:-1.5,0,0:0.5,0,0:5", "paths.csv").err ==
        "5 particles: 3 done, 1 left_domain, 1 seed_outside\n");
  CHECK(trace("sphere:0,0,0:0.1:7", "paths.png").err == "7 particles: 7 done\n");
  CHECK(read_file(scratch.path("paths.png")).substr(1, 3) == "PNG");
  CHECK(
      trace("box:5,5,5:6,6,6", "paths.csv")
          .err.ends_with(
              "100 particles: 100 seed_outside; the mesh spans x -1 to 1, y -1 to 1, z -1 to 1\n"));
  CHECK(trace("0,0,0:0.5,0,0", "paths.csv").err == "2 particles: 1 done, 1 left_domain\n");
  CHECK(trace(scratch.write("seeds", "0 0 0\n"), "paths.csv").err == "1 particle: 1 done\n");
  CHECK(run_codims({"trace", scratch.path("flow.vti"), "--seeds", "0,0,0", "--color", "u", "-o",
                    scratch.path("paths.png")})
            .status == 0);
  CHECK(trace("0.5,0", "paths.csv").status == 2);
  CHECK(trace("line:0,0:1,1,1", "paths.csv").status == 2);
}

}  // namespace
}  // namespace codims::testing
