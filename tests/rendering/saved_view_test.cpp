#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>
#include <codims/text.hpp>
#include <filesystem>

#include "tests/rendering/studio.hpp"
#include "tests/support/process.hpp"

namespace codims::testing {
namespace {

bool fits_schema(const std::string& path) {
  return run_process({{"--noout", "--schema", source_path("docs/visspec.xsd"), path}, "xmllint"})
             .status == 0;
}

std::string small_view(const std::string& cameras, const std::string& rest) {
  return fmt::format(
      "<visSpec><viewing_parameters><lighting specular='0.2'><light direction='1 2 3'/></lighting>"
      "<viewport_transform width='40' height='30'>{}</viewport_transform></viewing_parameters>{}"
      "</visSpec>",
      cameras, rest);
}

double wavy_ball(Vec3 p) { return std::cos(p.x / 3) / (1 + std::hypot(p.x - 7, p.y - 6, p.z - 5)); }

TEST_CASE("a completed visSpec gives the same picture, and fits the schema") {
  Studio studio;
  const std::vector<std::string> volumes = {
      studio.write(
          VolumeFile{{15, 13, 11}, wavy_ball, ScalarType::float64, "spacings: 0.3 0.7 1e-1"}),
      studio.write(VolumeFile{{15, 13, 1}, wavy_ball}),
      studio.write(VolumeFile{{16, 16, 16},
                              [](Vec3 p) {
                                if (std::hypot(p.x - 8, p.y - 8, p.z - 8) > 7) return 0;
                                return p.z < 8 ? 3 : 40;
                              },
                              ScalarType::uint8})};
  const std::vector<std::string> views = {
      small_view("", ""),
      small_view("<camera projection='orthographic' up='0 1 1'/>",
                 "<raycasting mode='maximum'><clip point='1 2 3' normal='0 -1 0'/></raycasting>"),
      small_view("<camera frame='0' fov='20'/><camera frame='3' position='9 -30 8'/>",
                 "<raycasting><color_scheme name='magma' reverse='true'/><paths radius='2'/>"
                 "</raycasting>"),
      small_view("", "<isosurface value='0.1' opacity='0.7'/>")};
  for (const std::string& volume : volumes) {
    const auto with = [&](const char* call, const std::string& xml) {
      return studio.session.value(fmt::format(
          "SELECT {} FROM blocks('{}')",
          fmt::format(fmt::runtime(call), "parse_visspec(" + quote_text(xml) + ")"), volume));
    };
    for (const std::string& view : views) {
      const std::string whole = with("complete_visspec(block, {})", view).text();
      CAPTURE(whole);
      const char* const picture = "composite(raycast(block, {}, 1))";
      CHECK(Picture::of(with(picture, view)).count_brighter_than(0) > 0);
      CHECK(Picture::of(with(picture, whole)).rgb == Picture::of(with(picture, view)).rgb);
      CHECK(with("complete_visspec(block, {})", whole).text() == whole);
      CHECK(fits_schema(studio.folder.write("whole.xml", whole)));
    }
  }
}

TEST_CASE("a visSpec of version 1 with every element is read whole") {
  Studio studio;
  const std::string path = source_path("tests/formats/version1/view.xml");
  // It leaves nothing open, so it is its own completion.
  CHECK(studio.session
            .value(fmt::format("SELECT complete_visspec(block, visspec({}), field => 'density') "
                               "FROM blocks('{}')",
                               quote_text(path), studio.write(VolumeFile{cube, wavy_ball})))
            .text() == read_file(path));
}

TEST_CASE("the schema takes our examples and refuses slips") {
  int count = 0;
  for (const char* folder : {"examples", "tests/rendering/reference", "tests/formats"}) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(source_path(folder))) {
      if (file.path().extension() != ".xml") continue;
      CAPTURE(file.path());
      CHECK(fits_schema(file.path()));
      ++count;
    }
  }
  CHECK(count > 9);
  const Scratch folder;
  for (const char* slip : {"<isosurface/>", "<raycasting step='0'/>", "<camera/>",
                           "<isosurface value='1' rgb='255 0 0'/>", "<isosurface value='NaN'/>"}) {
    CHECK(!fits_schema(folder.write("slip.xml", small_view("", slip))));
  }
}

TEST_CASE("--save-view writes what was used, with the field's name as text") {
  Studio studio;
  const std::string volume = studio.folder.write(
      "two.vti",
      "<VTKFile type='ImageData'><ImageData WholeExtent='0 1 0 1 0 1' Origin='0 0 0' Spacing='1 1 "
      "1'><Piece Extent='0 1 0 1 0 1'><PointData><DataArray Name='p' type='Float32' "
      "format='ascii'>0 0 0 0 1 1 1 1</DataArray><DataArray Name='a&quot;&lt;b' type='Float32' "
      "format='ascii'>0 1 2 3 4 5 6 7</DataArray></PointData></Piece></ImageData></VTKFile>");
  const auto path = [&](const char* name) { return studio.folder.path(name); };
  REQUIRE(run_codims({"render", volume, "--field", "a\"<b", "--save-view", path("v.xml"), "-o",
                      path("a.png")})
              .status == 0);
  CHECK(fits_schema(path("v.xml")));
  const Finished again = run_codims(
      {"render", volume, path("v.xml"), "--save-view", path("w.xml"), "-o", path("b.png")});
  REQUIRE_MESSAGE(again.status == 0, again.err);
  CHECK(read_file(path("b.png")) == read_file(path("a.png")));
  CHECK(read_file(path("w.xml")) == read_file(path("v.xml")));
  CHECK(run_codims({"render", volume, "--save-view", volume, "-o", path("c.png")}).status == 2);
}

}  // namespace
}  // namespace codims::testing
