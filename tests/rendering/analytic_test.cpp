#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "tests/rendering/studio.hpp"

namespace codims::testing {
namespace {

// The middle ray of a picture of 33 by 33 runs along x through a cube of 17 points a side.
constexpr const char* along_x = "position='-40 8 8' look_at='8 8 8'";

void check_middle(const Picture& picture, double brightness, std::size_t channel = 0) {
  CHECK(std::abs(picture.level(16, 16, channel) - 255 * brightness) <= 1);
}

TEST_CASE("a constant medium absorbs by its depth, whatever the step") {
  Studio studio;
  const std::string volume = studio.write(VolumeFile{cube, [](Vec3) { return 1; }});
  for (const double step : {0.05, 0.5, 1.0, 4.0}) {
    const Picture picture = studio.render(
        volume, studio.write(Shot{along_x,
                                  "<color_scheme><stop value='0' rgb='1 0.5 0'/></color_scheme>"
                                  "<interval_range opacity='0.05'/>",
                                  "", "width='33' height='33' background='0 0 1'", step}));
    check_middle(picture, glow(0.05, 16), 0);
    check_middle(picture, 0.5 * glow(0.05, 16), 1);
    check_middle(picture, 1 - glow(0.05, 16), 2);
    CHECK(picture.level(0, 0, 0) == 0);
    CHECK(picture.level(0, 0, 2) == 255);
  }
}

TEST_CASE("every type of value is told apart, at any magnitude") {
  struct Ramp {
    ScalarType type;
    double start;
    double slope;
  };
  Studio studio;
  for (const Ramp ramp : {Ramp{ScalarType::int8, -120, 15},
                          {ScalarType::uint8, 10, 15},
                          {ScalarType::int16, -32000, 4000},
                          {ScalarType::uint16, 1000, 4000},
                          {ScalarType::uint16, 65000, 1},
                          {ScalarType::int32, -2e9, 1},
                          {ScalarType::uint32, 4e9, 1},
                          {ScalarType::int64, -1e15, 1},
                          {ScalarType::uint64, 1e15, 1},
                          {ScalarType::float32, 0, 1e-30},
                          {ScalarType::float32, -1e30, 1e30},
                          {ScalarType::float64, 101325, 1e-6},
                          {ScalarType::float64, 0, 1e200}}) {
    INFO(scalar_name(ramp.type), " from ", ramp.start, " by ", ramp.slope);
    const auto at = [&](double x) { return ramp.start + ramp.slope * x; };
    const std::string volume =
        studio.write(VolumeFile{cube, [&](Vec3 p) { return at(p.x); }, ramp.type});
    const std::string view = studio.write(
        Shot{along_x,
             fmt::format("<color_scheme><stop value='{0}' rgb='1 1 1'/></color_scheme>"
                         "<interval_range from='{0}' to='{1}' opacity='0.2'/>",
                         at(9), at(14)),
             "<lighting ambient='0' diffuse='1'><light direction='3 4 0'/></lighting>"});
    on_each_target([&] { check_middle(studio.render(volume, view), 0.6 * glow(0.2, 5)); });
  }
}

TEST_CASE("a band narrower than the table's bins is neither lost nor widened") {
  Studio studio;
  const std::string volume = studio.write(VolumeFile{cube, [](Vec3 p) { return p.x; }});
  const auto band = [&](double from, double to) {
    return studio.render(
        volume, studio.write(Shot{along_x, in_white(fmt::format(
                                               "<interval_range from='-900' to='-800' opacity='1'/>"
                                               "<interval_range from='{}' to='{}' opacity='0.75'/>",
                                               from, to))}));
  };
  check_middle(band(5.249, 5.251), 0.5);
  check_middle(band(5.251, 5.253), 0);
}

TEST_CASE("leaps over empty space miss no lone voxel") {
  Studio studio;
  const std::string view =
      studio.write(Shot{"position='-40 8 8' look_at='8 8 8'",
                        in_white("<interval_range from='0.5' opacity='0.4'/>")});
  for (const double x : {1, 3, 4, 5, 63, 64, 65, 98}) {
    CAPTURE(x);
    const std::string volume = studio.write(VolumeFile{{100, 10, 10},
                                                       [&](Vec3 p) {
                                                         return p == Vec3{x, 8, 8} ? 1 : 0;
                                                       },
                                                       ScalarType::uint8});
    on_each_target([&] { check_middle(studio.render(volume, view), 0.4); });
  }
}

TEST_CASE("what is not a number is transparent") {
  Studio studio;
  const std::string volume =
      studio.write(VolumeFile{cube, [](Vec3 p) { return p.x > 10 ? NAN : 1; }});
  const std::string view = studio.write(
      Shot{along_x, in_white("<interval_range opacity='0.1'/>"), "<lighting ambient='1'/>"});
  on_each_target([&] { check_middle(studio.render(volume, view), glow(0.1, 10)); });
}

TEST_CASE("a highlight follows the Blinn-Phong model") {
  Studio studio;
  const std::string volume = studio.write(VolumeFile{cube, [](Vec3 p) { return p.x; }});
  for (const double shininess : {0.0, 0.7, 2.0, 5.0, 12.0, 30.0, 1000.0}) {
    CAPTURE(shininess);
    const std::string lighting = fmt::format(
        "<lighting ambient='0' diffuse='0' specular='0.8' shininess='{}'>"
        "<light direction='-1 1 0'/></lighting>",
        shininess);
    const std::string view =
        studio.write(Shot{along_x, in_white("<interval_range opacity='1'/>"), lighting});
    const double expected = 0.8 * std::pow(std::cos(std::numbers::pi / 8), shininess);
    on_each_target([&] { check_middle(studio.render(volume, view), expected); });
  }
}

TEST_CASE("a volume looks the same however its axes are stored") {
  const auto blob = [](Vec3 p) { return std::hypot(p.x - 5, (p.y - 7) / 2, p.z - 11); };
  const auto shot = [](double shift) {
    return Shot{fmt::format("position='{} -30 25' look_at='{} 8 8'", 40 + shift, 8 + shift),
                in_white("<interval_range from='0' to='4' opacity='0.5' opacity_to='0'/>"),
                "<lighting/>"};
  };
  Studio studio;
  const Picture plain = studio.render(studio.write(VolumeFile{cube, blob}), studio.write(shot(0)));
  CHECK(plain.count_brighter_than(50) > 30);
  const std::string turned =
      studio.write(VolumeFile{cube,
                              [&](Vec3 p) {
                                return blob({16 - p.y, p.z, p.x});
                              },
                              ScalarType::float32,
                              "space dimension: 3\nspace directions: (0,0,1) (-1,0,0) (0,1,0)\n"
                              "space origin: (1000000016,0,0)"});
  CHECK(largest_difference(studio.render(turned, studio.write(shot(1e9)), 3), plain) <= 1);
}

TEST_CASE("an orbit turns anticlockwise about up, and a camera path passes its keys") {
  Studio studio;
  const std::string volume =
      studio.write(VolumeFile{cube, [](Vec3 p) { return std::hypot(p.x - 3, p.y - 6, p.z - 11); }});
  const std::string look =
      in_white("<interval_range from='0' to='4' opacity='0.5' opacity_to='0'/>");
  const auto from = [&](const char* position) {
    return studio.render(
        volume, studio.write(Shot{fmt::format("position='{}' look_at='8 8 8'", position), look}));
  };
  const auto frame = [&](const std::string& spec, int number) {
    return Picture::of(
        studio.session.value(fmt::format("SELECT composite(raycast(block, {0}, frame)) FROM "
                                         "blocks('{1}', frames => frame_count({0})) "
                                         "WHERE frame = {2}",
                                         spec, volume, number)));
  };
  const std::string orbit =
      fmt::format("visspec('{}', orbit => 4)", studio.write(Shot{along_x, look}));
  CHECK(largest_difference(frame(orbit, 0), from("-40 8 8")) == 0);
  CHECK(largest_difference(frame(orbit, 1), from("8 -40 8")) <= 1);
  CHECK(largest_difference(frame(orbit, 1), frame(orbit, 3)) > 100);

  const std::string path = fmt::format(
      "visspec('{}')",
      studio.write(Shot{
          "frame='4' position='8 -40 8' look_at='8 8 8'/><camera frame='0' " + std::string(along_x),
          look}));
  CHECK(largest_difference(frame(path, 1), from("-28 -4 8")) <= 1);
  CHECK(largest_difference(frame(path, 4), from("8 -40 8")) <= 1);
}

}  // namespace
}  // namespace codims::testing
