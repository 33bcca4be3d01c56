#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <codims/block.hpp>
#include <codims/text.hpp>
#include <sstream>

#include "tests/support/local_nodes.hpp"
#include "tests/support/session.hpp"
#include "tests/wrappers/support.hpp"

namespace codims::testing {
namespace {

struct Sampled {
  std::vector<Vec3> points;
  Numbers values;
};

Sampled voxels_in(const Value& value) {
  const auto& block = value.handle().as<Block>();
  const Geometry grid{subgrid(block.grid(), block.extent())};
  const Index3 size = std::get<UniformGrid>(grid.shape).size;
  const Numbers all = numbers_in(block.voxels().array);
  Sampled sampled;
  for (std::size_t i = 0; i < grid.point_count(); ++i) {
    sampled.points.push_back(grid.point(i));
    sampled.values.push_back(
        all[block.voxels().index({i % size[0], i / size[0] % size[1], i / size[0] / size[1]})]);
  }
  return sampled;
}

Sampled resample(const std::string& path, std::string_view options) {
  return voxels_in(Session().value(
      fmt::format("SELECT block FROM resample({}, {})", quote_text(path), options)));
}

// `expected` is NaN outside the mesh.
void check_values(const Sampled& sampled, const std::function<double(Vec3)>& expected) {
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < sampled.points.size(); ++i) {
    const double wanted = expected(sampled.points[i]);
    const double found = sampled.values[i];
    wrong += !(std::isnan(wanted) ? std::isnan(found) : std::abs(found - wanted) < 1e-4);
  }
  CHECK(wrong == 0);
}

double slope(Vec3 p) { return 1 + 2 * p.x - 3 * p.y + 5 * p.z; }

struct TestMesh {
  std::vector<Vec3> points;
  std::vector<std::pair<int, std::vector<int>>> cells;
  std::string more_of_cells = {};

  // The fields are `slope`, the vector `place`, the six components of `six`, and on cells `number`,
  // which counts from 1, and the real `half` of that.
  std::string write(const Scratch& scratch, std::string_view name = "a.vtu") const {
    std::string places;
    std::string slopes;
    std::string sixes;
    for (const Vec3 p : points) {
      places += fmt::format("{} {} {} ", p.x, p.y, p.z);
      slopes += fmt::format("{} ", slope(p));
      sixes += fmt::format("0 0 0 0 {} {} ", 3 * p.x, 4 * p.x);
    }
    std::vector<int> corners;
    std::string ends;
    std::string types;
    std::string numbers;
    std::string halves;
    int number = 0;
    for (const auto& [type, ids] : cells) {
      corners.insert(corners.end(), ids.begin(), ids.end());
      ends += fmt::format("{} ", corners.size());
      types += fmt::format("{} ", type);
      numbers += fmt::format("{} ", ++number);
      halves += fmt::format("{} ", number / 2.0);
    }
    const auto array = [](const char* own, const char* type, int width, const std::string& text) {
      return fmt::format(
          "<DataArray Name='{}' type='{}' NumberOfComponents='{}' format='ascii'>{}</DataArray>",
          own, type, width, text);
    };
    return scratch.write(
        name, fmt::format(
                  "<VTKFile type='UnstructuredGrid'><UnstructuredGrid><Piece NumberOfPoints='{}' "
                  "NumberOfCells='{}'><Points>{}</Points><Cells>{}</Cells><PointData>{}</PointData>"
                  "<CellData>{}</CellData></Piece></UnstructuredGrid></VTKFile>",
                  points.size(), cells.size(), array("p", "Float64", 3, places),
                  array("connectivity", "Int32", 1, fmt::format("{}", fmt::join(corners, " "))) +
                      array("offsets", "Int32", 1, ends) + array("types", "UInt8", 1, types) +
                      more_of_cells,
                  array("slope", "Float64", 1, slopes) + array("place", "Float64", 3, places) +
                      array("six", "Float32", 6, sixes),
                  array("number", "Int32", 1, numbers) + array("half", "Float32", 1, halves)));
  }
};

// Of the unit cube, with x fastest.
std::vector<Vec3> cube_corners(Vec3 shift = {}) {
  std::vector<Vec3> corners(8);
  for (int i = 0; i < 8; ++i)
    corners[i] = shift + Vec3{i & 1 ? 1. : 0., i & 2 ? 1. : 0., i & 4 ? 1. : 0.};
  return corners;
}

// Two cubes with the room of a third between them.
TestMesh cubes_apart() {
  TestMesh mesh{cube_corners(),
                {{11, {0, 1, 2, 3, 4, 5, 6, 7}}, {11, {8, 9, 10, 11, 12, 13, 14, 15}}}};
  for (const Vec3 corner : cube_corners({2, 0, 0})) mesh.points.push_back(corner);
  return mesh;
}

bool is_in_gap(Vec3 p) { return p.x > 1.001 && p.x < 1.999; }

}  // namespace

TEST_CASE("a linear field is exact in every type of cell, and NaN outside") {
  struct Shape {
    TestMesh mesh;
    std::function<bool(Vec3)> holds;
  };
  constexpr double one = 1 + 1e-9;
  const std::vector<Shape> shapes = {
      {{cube_corners(), {{10, {0, 1, 2, 4}}}}, [](Vec3 p) { return p.x + p.y + p.z < one; }},
      {{cube_corners(), {{12, {0, 1, 3, 2, 4, 5, 7, 6}}}}, [](Vec3) { return true; }},
      {{cube_corners(), {{13, {0, 1, 2, 4, 5, 6}}}}, [](Vec3 p) { return p.x + p.y < one; }},
      {{cube_corners(), {{14, {0, 1, 3, 2, 4}}}},
       [](Vec3 p) { return std::max(p.x, p.y) + p.z < one; }},
      {{cube_corners(),
        {{42, {0, 1, 2, 4, 5, 6}}},
        "<DataArray Name='faces' type='Int32' format='ascii'>5 3 0 2 1 3 4 5 6 4 0 1 5 4 4 1 2 6 5 "
        "4 2 0 4 6</DataArray><DataArray Name='faceoffsets' type='Int32' format='ascii'>24"
        "</DataArray>"},
       [](Vec3 p) { return p.x + p.y < one; }},
      {cubes_apart(), [](Vec3 p) { return !is_in_gap(p); }}};
  const Scratch scratch;
  for (const Shape& shape : shapes) {
    INFO(shape.mesh.cells[0].first);
    check_values(resample(shape.mesh.write(scratch), "'slope', resolution => 13"),
                 [&](Vec3 p) { return shape.holds(p) ? slope(p) : NAN; });
  }
}

TEST_CASE("a vector is resampled as its length or as one component") {
  const Scratch scratch;
  const std::string path =
      TestMesh{cube_corners(), {{11, {0, 1, 2, 3, 4, 5, 6, 7}}}}.write(scratch);
  const auto field = [&](const char* name) {
    return resample(path, fmt::format("'{}', resolution => '5x4x3'", name));
  };
  CHECK(field("place").values.size() == 60);
  check_values(field("place"), [](Vec3 p) { return std::hypot(p.x, p.y, p.z); });
  for (const char* name : {"place.y", "place_1", "PLACE[1]", "place_Y", "place:1"}) {
    check_values(field(name), [](Vec3 p) { return p.y; });
  }
  check_values(field("six"), [](Vec3 p) { return 5 * p.x; });
  check_values(field("six.5"), [](Vec3 p) { return 4 * p.x; });
  check_values(resample(path, "resolution => 3"), [](Vec3 p) { return std::hypot(p.x, p.y, p.z); });
}

TEST_CASE("labels on cells keep their values, and reals are smooth unless told otherwise") {
  const Scratch scratch;
  const std::string path =
      TestMesh{cube_corners(), {{13, {0, 1, 2, 4, 5, 6}}, {13, {3, 2, 1, 7, 6, 5}}}}.write(scratch);
  const std::string box = ", resolution => 4, low => vec3(0.1, 0, 0), high => vec3(0.85, 1, 1)";
  check_values(resample(path, "'number'" + box), [](Vec3 p) { return p.x + p.y < 1 ? 1 : 2; });
  check_values(resample(path, "'half', smooth => false" + box),
               [](Vec3 p) { return p.x + p.y < 1 ? 0.5 : 1; });
  check_values(resample(path, "'half'" + box), [](Vec3 p) { return 0.5 + (p.x + p.y) / 4; });
}

TEST_CASE("a flat mesh is one slice in its own plane") {
  const Scratch scratch;
  const std::string path =
      TestMesh{{{0, 0, 0}, {2, 0, 1}, {2, 1, 1}, {0, 1, 0}}, {{9, {0, 1, 2, 3}}}}.write(scratch);
  const Sampled slab = resample(path, "'slope', resolution => 9");
  CHECK(slab.values.size() == 9 * 5 * 2);
  check_values(slab, [](Vec3 p) {
    const Vec3 normal = (1 / std::sqrt(5.0)) * Vec3{-1, 0, 2};
    return slope(p - (p.x * normal.x + p.z * normal.z) * normal);
  });
}

TEST_CASE("a series is resampled at each time, wherever its mesh is then, in any cut") {
  const Scratch scratch;
  for (const int time : {0, 1}) {
    TestMesh{cube_corners({3.0 * time, 0, 0}), {{11, {0, 1, 2, 3, 4, 5, 6, 7}}}}.write(
        scratch, fmt::format("t{}.vtu", time));
  }
  const Result rows = Session().run(fmt::format(
      "SELECT time, low.x AS x, block FROM resample({}, 'slope', resolution => 6, blocks => 2)",
      quote_text(scratch.path("t*.vtu"))));
  REQUIRE(rows.size() == 4);
  CHECK(rows.at(2, "x").real() == 3);
  for (std::size_t row = 0; row < 4; ++row) check_values(voxels_in(rows.at(row, "block")), slope);
}

TEST_CASE("blocks resamples a mesh by itself, in near cubes") {
  const Scratch scratch;
  const Value value = Session().value(
      fmt::format("SELECT block FROM blocks({})", quote_text(cubes_apart().write(scratch))));
  const UniformGrid& grid = value.handle().as<Block>().grid();
  CHECK(Geometry{grid}.point_count() > 2'000'000);
  CHECK(Geometry{grid}.bounds()[1].x == doctest::Approx(3));
  CHECK(grid.axes[0].x == doctest::Approx(grid.axes[2].z).epsilon(0.01).scale(0));
}

TEST_CASE("a mesh that is one cell thick becomes two slices, which keep its slope") {
  const Scratch scratch;
  TestMesh strip{{{0, 0, 0}, {400, 0, 0}, {0, 1, 0}, {300, 0.5, 0}}, {{13, {0, 1, 2, 4, 5, 6}}}};
  for (int i = 0; i < 4; ++i) strip.points.push_back(strip.points[i] + Vec3{0, 0, 2});
  const Value value = Session().value(
      fmt::format("SELECT block FROM blocks({}, 'place.z')", quote_text(strip.write(scratch))));
  CHECK(value.handle().as<Block>().grid().size[2] == 2);
  const Sampled sampled = voxels_in(value);
  CHECK(sampled.values.front() == doctest::Approx(0).epsilon(0.01));
  CHECK(sampled.values[sampled.values.size() / 2] == doctest::Approx(2).epsilon(0.01));
}

TEST_CASE("resample refuses what it cannot do") {
  const Scratch scratch;
  const std::string path = quote_text(cubes_apart().write(scratch));
  const std::vector<std::array<const char*, 2>> faults = {
      {"resolution => 1", "at least 2"},
      {"resolution => 'fine'", "counts"},
      {"resolution => '3x4'", "one count, or three"},
      {"resolution => 1000000", "is more than"},
      {"low => vec3(0, 0, 0)", "both low and high"},
      {"low => vec3(0, 2, 0), high => vec3(1, 1, 1)", "nowhere above"},
      {"low => vec3(1, 1, 1), high => vec3(1, 1, 1)", "is empty"},
      {"'place.3'", "components 0 to 2"},
      {"'slop'", "slope"}};
  Session session;
  for (const auto& fault : faults) {
    check_mentions(session.error(fmt::format("SELECT block FROM resample({}, {})", path, fault[0])),
                   fault[1]);
  }
  const std::string bent =
      TestMesh{cube_corners(), {{5, {0, 1, 2}}, {5, {0, 1, 4}}}}.write(scratch, "b.vtu");
  check_mentions(session.error(fmt::format("SELECT block FROM blocks({})", quote_text(bent))),
                 "cannot be made a volume");
}

TEST_CASE("the shared flows give what VTK's probe filter finds") {
  const auto folder = shared_data("flows");
  if (!folder) return;
  std::istringstream words(read_file(source_path("tests/resample/data/probes.txt")));
  int flows = 0;
  for (std::string name, field; words >> name >> field; ++flows) {
    INFO(name);
    std::array<std::string, 6> box;
    for (std::string& bound : box) words >> bound;
    const Sampled sampled = resample(
        *folder + '/' + name,
        fmt::format(
            "'{}', resolution => '7x6x5', low => vec3({}, {}, {}), high => vec3({}, {}, {})", field,
            box[0], box[1], box[2], box[3], box[4], box[5]));
    double greatest = 0;
    for (const double value : sampled.values) greatest = std::fmax(greatest, std::abs(value));
    for (const double found : sampled.values) {
      std::string text;
      words >> text;
      const double wanted = std::stod(text);
      CHECK(std::isnan(found) == std::isnan(wanted));
      CHECK_FALSE(std::abs(found - wanted) > 1e-4 * greatest);
    }
  }
  CHECK(flows == 7);
}

TEST_CASE("a mesh and a raw file give the same surface on a grid" * doctest::test_suite("slow")) {
  const Scratch scratch;
  const LocalNodes nodes(2);
  const std::vector<std::vector<std::string>> inputs = {
      {cubes_apart().write(scratch), "--field", "place.x", "--resolution", "20"},
      {scratch.write("a.bin", std::string("\0\1\0\1\0\1\1\1", 8)), "--size", "2x2x2", "--type",
       "uint8"}};
  for (const std::vector<std::string>& input : inputs) {
    std::vector<std::string> words = {"isosurface", "--value", "0.5", "-o", scratch.path("a.stl")};
    words.insert(words.end(), input.begin(), input.end());
    REQUIRE(run_process(nodes.alone(words)).status == 0);
    words[4] = scratch.path("b.stl");
    REQUIRE(run_process(nodes.on_grid(words)).status == 0);
    CHECK(read_file(scratch.path("a.stl")).size() > 84);
    CHECK(read_file(scratch.path("a.stl")) == read_file(scratch.path("b.stl")));
  }
}

}  // namespace codims::testing
