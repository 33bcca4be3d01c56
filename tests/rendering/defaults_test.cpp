#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cmath>

#include "tests/rendering/studio.hpp"

namespace codims::testing {
namespace {

constexpr const char* only_small =
    "<visSpec><viewing_parameters><lighting/><viewport_transform width='64' height='64'/>"
    "</viewing_parameters></visSpec>";

// The object fills a fair part of the picture, and leaves the corners free.
void check_framed(const Picture& picture) {
  const std::size_t shown = picture.count_brighter_than(40);
  CHECK(shown > picture.width * picture.height / 25);
  CHECK(shown < picture.width * picture.height * 3 / 4);
  CHECK(picture.level(0, 0, 2) == 0);
}

double soft_ball(Vec3 p) {
  return std::exp(-std::pow(std::hypot(p.x - 12, p.y - 10, p.z - 11) / 6, 2));
}

std::string default_view(Studio& studio, const VolumeFile& volume) {
  return studio.session
      .value(fmt::format("SELECT complete_visspec(block, visspec()) FROM blocks('{}')",
                         studio.write(volume)))
      .text();
}

TEST_CASE("the default picture does not depend on the data's unit, zero or sign") {
  Studio studio;
  const std::string view = studio.folder.write("small.xml", only_small);
  const auto picture = [&](double zero, double unit, std::size_t blocks) {
    return studio.render(
        studio.write(VolumeFile{
            {24, 22, 23}, [&](Vec3 p) { return zero + unit * soft_ball(p); }, ScalarType::float64}),
        view, blocks);
  };
  const Picture plain = picture(0, 1, 1);
  check_framed(plain);
  CHECK(largest_difference(picture(0, 1, 9), plain) <= 2);
  CHECK(largest_difference(picture(1e5, 1e-2, 1), plain) <= 2);
  CHECK(largest_difference(picture(0, -1e-60, 1), plain) <= 2);
}

TEST_CASE("odd volumes have a default picture too") {
  Studio studio;
  const std::string view = studio.folder.write("small.xml", only_small);
  const std::vector<VolumeFile> volumes = {
      {{9, 9, 9}, [](Vec3) { return 0; }},
      {{1, 1, 1}, [](Vec3) { return 5; }},
      {{2, 2, 2}, [](Vec3 p) { return p.x; }},
      {{24, 22, 23}, [](Vec3 p) { return soft_ball(p) < 0.1 ? NAN : soft_ball(p); }},
      {{24, 22, 23},
       [](Vec3 p) {
         return p == Vec3{1, 2, 3} ? INFINITY : soft_ball(p);
       }},
      {{24, 22, 23},
       [](Vec3 p) {
         return p == Vec3{1, 2, 3} ? 1e30 : soft_ball(p);
       }},
  };
  for (std::size_t i = 0; i < volumes.size(); ++i) {
    CAPTURE(i);
    check_framed(studio.render(studio.write(volumes[i]), view));
  }
  const std::string nothing = studio.write(VolumeFile{{5, 5, 5}, [](Vec3) { return NAN; }});
  CHECK(studio.render(nothing, view).count_brighter_than(0) == 0);
}

TEST_CASE("the default picture does not depend on the unit of length") {
  Studio studio;
  const std::string view = studio.folder.write("small.xml", only_small);
  const auto picture = [&](double unit) {
    return studio.render(
        studio.write(VolumeFile{{24, 22, 23},
                                soft_ball,
                                ScalarType::float32,
                                fmt::format("spacings: {} {} {}", unit, unit, 1.5 * unit)}),
        view);
  };
  for (const double unit : {1e-9, 3e15}) CHECK(largest_difference(picture(unit), picture(1)) <= 2);
}

TEST_CASE("a slice is seen square on, upright and unlit") {
  Studio studio;
  const Picture picture = studio.render(
      studio.write(VolumeFile{{30, 1, 16}, [](Vec3 p) { return p.z < 8 ? p.x : 0; }}), "");
  // Viridis ends in yellow, and starts in violet. The slice spans 10/11 of the width.
  const auto color = [&](std::size_t x, std::size_t y) {
    return std::array{picture.level(x, y, 0), picture.level(x, y, 1), picture.level(x, y, 2)};
  };
  CHECK(color(760, 300) == std::array{0x44, 0x01, 0x54});
  CHECK(std::abs(color(762, 500)[0] - 0xfd) <= 2);
  CHECK(color(770, 500) == std::array{0, 0, 0});
}

TEST_CASE("a thin volume is a sheet only if it is the same throughout its thickness") {
  Studio studio;
  const auto is_sheet = [&](double change) {
    return default_view(studio, {{40, 6, 30}, [=](Vec3 p) { return p.x * p.z + change * p.y; }})
               .find("orthographic") != std::string::npos;
  };
  CHECK(is_sheet(0));
  CHECK(!is_sheet(10));
}

TEST_CASE("only whole numbers in patches with jumps between them count as labels") {
  Studio studio;
  const auto are_labels = [&](const std::function<double(double)>& at_radius) {
    const auto value = [&](Vec3 p) {
      const double radius = std::hypot(p.x - 20, p.y - 20, p.z - 20);
      return radius < 18 ? at_radius(radius) : 0;
    };
    return default_view(studio, {{40, 40, 40}, value}).find("nearest") != std::string::npos;
  };
  CHECK(are_labels([](double r) { return r < 10 ? 3 : 1007; }));
  CHECK(!are_labels([](double r) { return r < 10 ? 3 : 7.5; }));
  CHECK(!are_labels([](double r) { return std::ceil((18 - r) / 4); }));
  CHECK(!are_labels([](double r) { return std::min(250.0, std::round((18 - r) * 90)); }));
}

TEST_CASE("all times of a series share one scale and one camera") {
  Studio studio;
  const auto snapshot = [](double strength) {
    return VolumeFile{{24, 22, 23}, [=](Vec3 p) { return strength * soft_ball(p); }};
  };
  const std::string query = fmt::format(
      "SELECT time, composite(raycast(block, visspec('{}'))) AS picture FROM blocks('{}') ",
      studio.folder.write("small.xml", only_small),
      studio.write_series({{0, snapshot(1)}, {1, snapshot(0.25)}}));
  const Result both = studio.session.run(query + "GROUP BY time");
  const Picture faded = Picture::of(both.at(1, "picture"));
  CHECK(2 * faded.count_brighter_than(40) <
        Picture::of(both.at(0, "picture")).count_brighter_than(40));
  const Result alone = studio.session.run(query + "WHERE time = 1 GROUP BY time");
  CHECK(largest_difference(Picture::of(alone.at(0, "picture")), faded) == 0);
}

TEST_CASE("real volumes have a default picture") {
  Studio studio;
  const std::string view = studio.folder.write("small.xml", only_small);
  for (const std::string name :
       {"statue-leg.nrrd", "vase_1comp.vti", "BallBinary30x30x30_gz.nrrd", "headsq/quarter.nhdr"}) {
    const std::optional<std::string> path = shared_data("volumes/" + name);
    if (!path) continue;
    CAPTURE(name);
    const Picture picture = studio.render(*path, view);
    check_framed(picture);
    CHECK(largest_difference(studio.render(*path, view, 12), picture) <= 2);
  }
}

}  // namespace
}  // namespace codims::testing
