#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "tests/rendering/studio.hpp"

namespace codims::testing {
namespace {

// Pixel (x, y) looks along x through the point (·, 16 - x / 2, 16 - y / 2) of the cube.
constexpr const char* square_on =
    "position='-40 8 8' look_at='8 8 8' projection='orthographic' view_height='16.5'";
constexpr const char* head_on =
    "<lighting ambient='0' diffuse='1'><light direction='-1 0 0'/></lighting>";

void check_level(const Picture& picture, std::size_t x, std::size_t y, Vec3 rgb) {
  for (std::size_t c = 0; c < 3; ++c) {
    INFO("pixel ", x, ", ", y, ", channel ", c);
    CHECK(std::abs(picture.level(x, y, c) - 255 * rgb[c]) <= 1.5);
  }
}

Vec3 grey(double level) { return {level, level, level}; }

VolumeFile ramp_along_x() {
  return {cube, [](Vec3 p) { return p.x; }};
}

TEST_CASE("an orthographic camera sends parallel rays") {
  Studio studio;
  const std::string volume = studio.write(VolumeFile{cube, [](Vec3 p) { return p.y + 2 * p.z; }});
  const std::string view = studio.write(
      Shot{square_on,
           "<scale min='0' max='48'/><color_scheme name='gray'/><interval_range opacity='1'/>"});
  for (const std::size_t blocks : {1, 8}) {
    const Picture picture = studio.render(volume, view, blocks);
    for (const auto& [x, y] : {std::pair(1, 1), {16, 16}, {5, 30}, {31, 9}}) {
      check_level(picture, x, y, grey((48 - x / 2.0 - y) / 48));
    }
  }
}

TEST_CASE("a named colour scheme spans the scale, either way round") {
  Studio studio;
  const std::string volume = studio.write(VolumeFile{cube, [](Vec3) { return 15; }});
  const auto shown = [&](const char* attributes) {
    return studio.render(
        volume, studio.write(Shot{square_on, fmt::format("<scale min='10' max='30'/><color_scheme "
                                                         "{}/><interval_range opacity='1'/>",
                                                         attributes)}));
  };
  // Matplotlib's viridis at 0.25 and at 0.75.
  check_level(shown("name='Viridis'"), 16, 16, {0.2297, 0.3224, 0.5457});
  check_level(shown("name='viridis' reverse='true'"), 16, 16, {0.3692, 0.7889, 0.3829});
  CHECK(studio.session.value(
            "SELECT green FROM color_maps() WHERE name = 'gray' AND position = 1") == Value(1.0));
}

TEST_CASE("clipping removes the side that each normal points to") {
  Studio studio;
  const std::string volume = studio.write(ramp_along_x());
  const std::string view = studio.write(Shot{
      square_on, in_white("<interval_range opacity='0.1'/><clip point='3 0 0' normal='-5 0 0'/>"
                          "<clip point='10 8 8' normal='1 0 1'/>"
                          "<clip point='0 12.2 0' normal='0 1 0'/>")});
  for (const std::size_t blocks : {1, 5}) {
    const Picture picture = studio.render(volume, view, blocks);
    check_level(picture, 16, 16, grey(glow(0.1, 7)));
    check_level(picture, 16, 8, grey(glow(0.1, 3)));
    check_level(picture, 7, 16, grey(0));
  }
}

TEST_CASE("a projection of the maximum shows each ray's greatest value") {
  Studio studio;
  const std::string volume =
      studio.write(VolumeFile{cube, [](Vec3 p) {
                                if (p.x < 2) return std::nan("");
                                return p.x == 11 || p.x == 12 ? p.z : p.z / 3;
                              }});
  const std::string view =
      studio.write(Shot{square_on, "<scale min='4' max='14'/><color_scheme name='gray'/>", head_on,
                        "width='33' height='33' background='0 0 1'", 0.5, "mode='maximum'"});
  on_each_target([&] {
    for (const std::size_t blocks : {1, 12}) {
      const Picture picture = studio.render(volume, view, blocks);
      check_level(picture, 16, 16, grey(0.4));
      check_level(picture, 20, 7, grey(0.85));
      check_level(picture, 20, 1, grey(1));
      check_level(picture, 16, 28, {0, 0, 1});
    }
  });
}

TEST_CASE("nearest interpolation invents no value between two labels") {
  Studio studio;
  const std::string volume =
      studio.write(VolumeFile{cube, [](Vec3 p) { return p.x < 6 ? 1 : 9; }, ScalarType::uint8});
  const auto shown = [&](const char* interval) {
    return studio.render(
        volume, studio.write(Shot{square_on, in_white(interval), "", "width='33' height='33'", 0.25,
                                  "interpolation='nearest'"}));
  };
  on_each_target([&] {
    CHECK(shown("<interval_range from='2' to='8' opacity='1'/>").count_brighter_than(0) == 0);
    check_level(shown("<interval_range to='2' opacity='0.1'/>"), 16, 16, grey(glow(0.1, 5.5)));
  });
}

TEST_CASE("a soft gradient leaves gentle slopes partly unshaded") {
  Studio studio;
  // The light grazes the ramp, so full shading would be black.
  const Picture picture =
      studio.render(studio.write(ramp_along_x()),
                    studio.write(Shot{square_on, in_white("<interval_range opacity='1'/>"),
                                      "<lighting ambient='0' diffuse='1' soft_gradient='3'>"
                                      "<light direction='0 1 0'/></lighting>"}));
  check_level(picture, 16, 16, grey(0.75 * 3 / (3 + 1)));
}

TEST_CASE("an isosurface has its true outline and is shaded by its normal") {
  Studio studio;
  // Trilinear interpolation is exact for x·y, whose surface at 24 is the curve x = 24 / y.
  const std::string volume = studio.write(VolumeFile{cube, [](Vec3 p) { return p.x * p.y; }});
  const std::string view =
      studio.write(Shot{square_on, "<isosurface value='24' rgb='1 0.5 0'/>", head_on});
  on_each_target([&] {
    const Picture picture = studio.render(volume, view, 3);
    for (std::size_t column = 1; column < 32; ++column) {
      const double y = 16 - 0.5 * static_cast<double>(column);
      if (y == 1.5) continue;  // there it meets the volume's far face
      const double facing = y < 1.5 ? 0 : y / std::hypot(y, 24 / y);
      check_level(picture, column, 10, {facing, facing / 2, 0});
    }
  });
}

TEST_CASE("translucent surfaces and the volume mix in order, also on the faces of blocks") {
  Studio studio;
  const std::string volume = studio.write(ramp_along_x());
  const std::string view =
      studio.write(Shot{square_on,
                        "<color_scheme><stop value='0' rgb='0 0 1'/></color_scheme><interval_range "
                        "opacity='0.1'/><isosurface value='12' rgb='0 1 0'/>"
                        "<isosurface value='8' rgb='1 0 0' opacity='0.5'/>",
                        head_on});
  const double to_first = 1 - glow(0.1, 8);
  const double to_second = to_first / 2 * (1 - glow(0.1, 4));
  for (const std::size_t blocks : {1, 8, 64, 4096}) {
    CAPTURE(blocks);
    const Picture picture = studio.render(volume, view, blocks);
    for (const std::size_t x : {16, 19}) {
      check_level(picture, x, 16, {to_first / 2, to_second, 1 - to_first / 2 - to_second});
    }
  }
}

TEST_CASE("paths are hidden by what is before them, and hide what is behind") {
  Studio studio;
  const std::string volume = studio.write(ramp_along_x());
  const std::string view =
      studio.write(Shot{square_on,
                        "<color_scheme><stop value='0' rgb='0 0 1'/></color_scheme><interval_range "
                        "opacity='0.1'/><paths radius='1' rgb='1 0 0' color_scheme='gray'/>",
                        head_on});
  // One line lies within the volume, one behind it, and one before it, whose points come unsorted.
  const auto shown = [&](const char* value, std::size_t blocks, const char* condition) {
    return Picture::of(studio.session.value(fmt::format(
        "SELECT composite(raycast(block, visspec('{}'), 0, (SELECT path_set(id, step, "
        "vec3(x, y, z){}) FROM (VALUES ('a', 0, 6, 0, 8), ('a', 1, 6, 16, 8), ('b', 0, 30, 0, 4), "
        "('b', 1, 30, 16, 4), ('c', 2, -9, 2, 12), ('c', 0, -9, 16, 16), ('c', 1, -9, 16, 12)) "
        "AS t (id, step, x, y, z)))) FROM blocks('{}', blocks => {}) WHERE {}",
        view, value, volume, blocks, condition)));
  };
  for (const std::size_t blocks : {1, 9}) {
    const Picture picture = shown("", blocks, "true");
    check_level(picture, 16, 16, {1 - glow(0.1, 5), 0, glow(0.1, 5)});
    check_level(picture, 16, 24, {1 - glow(0.1, 16), 0, glow(0.1, 16)});
    check_level(picture, 16, 8, {1, 0, 0});
    check_level(picture, 16, 9, {std::sqrt(0.75), 0, 0});
    check_level(picture, 16, 4, {0, 0, glow(0.1, 16)});
  }
  check_level(shown(", y", 1, "true"), 24, 8, grey(0.25));
  for (const char* one_block : {"id = 0", "id = 8"}) {
    check_level(shown("", 9, one_block), 16, 8, {1, 0, 0});
  }
}

TEST_CASE("no feature depends on the cut into blocks") {
  Studio studio;
  std::mt19937 random(7);
  const auto between = [&](double low, double high) {
    return low + (high - low) * static_cast<double>(random() % 10'000) / 10'000;
  };
  const std::string volume = studio.write(VolumeFile{
      {21, 18, 15},
      [&](Vec3) { return random() % 50 == 0 ? std::nan("") : std::floor(between(0, 6)); },
      ScalarType::float32,
      "space dimension: 3\nspace directions: (0,1,0.2) (0.7,0,0) (0,0.3,1.4)"});
  for (int trial = 0; trial < 24; ++trial) {
    const double reach = trial % 4 == 0 ? 5 : 40;  // the nearer cameras are inside
    Shot shot = {
        fmt::format("position='{} {} {}' look_at='6 12 11' fov='50' {}", 6 + between(-reach, reach),
                    12 + between(-reach, reach), 11 + between(-reach, reach),
                    trial % 2 == 0 ? "" : "projection='orthographic'"),
        fmt::format("<scale min='1' max='5'/><color_scheme name='turbo'/><interval_range "
                    "from='2' opacity='0.1'/><clip point='6 12 11' normal='{} 1 {}'/>",
                    between(-2, 2), between(-2, 2)),
        "<lighting specular='0.3'/>"};
    if (trial % 3 == 0)
      shot.raycasting += "<isosurface value='4' opacity='0.4'/><isosurface value='0.7'/>";
    if (trial % 3 == 1) shot.more = "mode='maximum'";
    if (trial % 3 == 2) shot.more = "interpolation='nearest'";
    const std::string view = studio.write(shot);
    CAPTURE(read_file(view));
    const Picture whole = studio.render(volume, view);
    CHECK(largest_difference(studio.render(volume, view, 2 + random() % 60), whole) <= 2);
  }
}

}  // namespace
}  // namespace codims::testing
