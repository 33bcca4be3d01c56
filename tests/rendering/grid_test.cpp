#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cmath>
#include <csignal>

#include "tests/rendering/studio.hpp"
#include "tests/support/local_nodes.hpp"

namespace codims::testing {
namespace {

struct GridScene {
  GridScene() {
    const auto shells = [](double phase) {
      return VolumeFile{{40, 36, 33}, [phase](Vec3 p) {
                          return 0.5 +
                                 0.5 * std::sin(phase + std::hypot(p.x - 9, p.y - 20, p.z) / 4);
                        }};
    };
    series = studio.write_series({{0, shells(0)}, {1, shells(1)}, {2, shells(2)}});
    view = studio.folder.write(
        "view.xml",
        R"(<visSpec><viewing_parameters><viewport_transform width="120" height="90"/></viewing_parameters></visSpec>)");
    REQUIRE(run_codims(orbit(series, "local")).status == 0);
  }

  std::vector<std::string> orbit(const std::string& data, const std::string& name) const {
    return {"render",
            data,
            view,
            "--orbit",
            std::to_string(frames),
            "-o",
            studio.folder.path(name + "_{time}_{frame}.png")};
  }

  void check_pictures(const std::string& name) const {
    for (int i = 0; i < 3 * frames; ++i) {
      const auto picture = [&](const std::string& of) {
        return Picture::read_png(
            studio.folder.path(fmt::format("{}_{}_{}.png", of, i / frames, i % frames)));
      };
      CHECK(picture("local").count_brighter_than(40) > 100);
      CHECK(largest_difference(picture(name), picture("local")) <= 2);
    }
  }

  static constexpr int frames = 4;
  Studio studio;
  std::string series;
  std::string view;
};

}  // namespace

TEST_CASE("a grid renders a local series as this machine does") {
  const GridScene scene;
  const LocalNodes nodes(2);
  std::vector<std::string> arguments = scene.orbit(scene.series, "grid");
  arguments.insert(arguments.end(), {"--blocks", "6"});
  const Finished finished = run_process(nodes.on_grid(arguments));
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
  CHECK(nodes.workers(0).size() + nodes.workers(1).size() > 0);
  scene.check_pictures("grid");
}

TEST_CASE("a guest renders an exNode on its depots, while one is killed and another stopped") {
  const GridScene scene;
  LocalNodes nodes(3);
  const std::string exnode = scene.studio.folder.path("shells.xnd");
  REQUIRE(
      run_process(nodes.on_grid({"upload", scene.series, "--blocks", "8", "-o", exnode})).status ==
      0);
  Process guest({scene.orbit(exnode, "guest")});
  REQUIRE(eventually([&] {
    return !guest.running() || (!nodes.workers(0).empty() && !nodes.workers(1).empty());
  }));
  nodes.node(0).signal(SIGKILL);
  nodes.node(1).signal(SIGSTOP);
  const Finished finished = guest.wait();
  REQUIRE_MESSAGE(finished.status == 0, finished.err);
  scene.check_pictures("guest");
}

}  // namespace codims::testing
