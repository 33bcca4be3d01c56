#include <fmt/core.h>

#include <cmath>

#include "tests/importer/support.hpp"
#include "tests/support/session.hpp"

namespace codims::testing {
namespace {

std::string data(std::string_view name, std::string_view values, int components = 1,
                 std::string_view type = "Float64") {
  return fmt::format("<DataArray type='{}' Name='{}' NumberOfComponents='{}'>{}</DataArray>", type,
                     name, components, values);
}

std::string document(std::string_view type, std::string_view content) {
  return fmt::format("<VTKFile type='{0}'><{0}>{1}</{0}></VTKFile>", type, content);
}

// One voxel from x to x + 1.
std::string cube(int x, std::string_view cell_data, std::string_view field_data = {}) {
  return document("RectilinearGrid",
                  fmt::format("<FieldData>{}</FieldData><Piece Extent='4 5 0 1 0 1'><CellData>{}"
                              "</CellData><Coordinates>{}{}{}</Coordinates></Piece>",
                              field_data, cell_data, data("x", fmt::format("{} {}", x, x + 1)),
                              data("y", "0 1"), data("z", "0 1")));
}

std::string square(std::string_view corners, std::string_view cell_data = {}) {
  return document(
      "PolyData",
      fmt::format("<Piece NumberOfPoints='4' NumberOfPolys='1'><CellData>{}</CellData><Points>{}"
                  "</Points><Polys>{}{}</Polys></Piece>",
                  cell_data, data("", corners, 3, "Float32"),
                  data("connectivity", "0 1 2 3", 1, "Int32"), data("offsets", "4", 1, "Int32")));
}

std::string one_cell(int type, int points) {
  std::string coordinates;
  std::string indices;
  for (int i = 0; i < points; ++i) {
    coordinates += fmt::format("{} 0 0 ", i);
    indices += fmt::format("{} ", i);
  }
  return document(
      "UnstructuredGrid",
      fmt::format("<Piece NumberOfPoints='{}' NumberOfCells='1'><Points>{}</Points><Cells>{}{}{}"
                  "</Cells></Piece>",
                  points, data("", coordinates, 3), data("connectivity", indices, 1, "Int32"),
                  data("offsets", std::to_string(points), 1, "Int32"),
                  data("types", std::to_string(type), 1, "UInt8")));
}

}  // namespace

TEST_CASE("a flat curvilinear grid is made of quads, in any plane") {
  const Scratch scratch;
  for (const char* extent : {"0 2 0 1 0 0", "0 2 7 7 0 1", "-1 -1 0 2 3 4"}) {
    const Mesh mesh = first_mesh(*open_dataset_files(scratch.write(
        "a.vts", document("StructuredGrid",
                          fmt::format("<Piece Extent='{}'><Points>{}</Points></Piece>", extent,
                                      data("", "0 0 0 1 0 0 2 0 0 0 1 0 1 1 0 2 1 0", 3))))));
    CHECK(numbers_in(mesh.cell_types) == Numbers{9, 9});
    CHECK(numbers_in(mesh.cell_points.items) == Numbers{0, 1, 4, 3, 1, 2, 5, 4});
  }
  const std::string too_large = replaced(cube(0, ""), "4 5 0 1 0 1", "0 999 0 999 0 99");
  check_mentions(refusal_of(scratch.write("a.vtr", too_large)), "has 2 values where 1000");
}

TEST_CASE("cells of a higher order keep their corners, with one warning") {
  const Scratch scratch;
  const std::vector<std::array<int, 4>> stored_and_linear = {
      {22, 6, 5, 3},   {23, 8, 9, 4},   {24, 10, 10, 4}, {25, 20, 12, 8},
      {26, 15, 13, 6}, {27, 13, 14, 5}, {29, 27, 12, 8}, {72, 64, 12, 8}};
  for (const auto& cell : stored_and_linear) {
    Session session;
    const std::string path = scratch.write("a.vtu", one_cell(cell[0], cell[1]));
    const Mesh mesh = first_mesh(*open_dataset_files(path));
    CHECK(numbers_in(mesh.cell_types)[0] == cell[2]);
    CHECK(mesh.cell_points.items.tuples == cell[3]);
    CHECK(numbers_in(mesh.cell_points.items).back() == cell[3] - 1);
    session.run(fmt::format("SELECT * FROM info('{}')", path));
    REQUIRE(session.warnings().size() == 1);
    check_mentions(session.warnings()[0], "by their corners");
  }
  const Mesh pixel = first_mesh(*open_dataset_files(scratch.write("a.vtu", one_cell(8, 4))));
  CHECK(numbers_in(pixel.cell_points.items) == Numbers{0, 1, 3, 2});
  check_mentions(refusal_of(scratch.write("a.vtu", one_cell(72, 5))), "too few");
}

TEST_CASE("solid blocks form one mesh, and those on its sides are patches") {
  const Scratch scratch;
  scratch.write("a.vtr", cube(0, data("p", "1") + data("heat", "7", 1, "Int32")));
  scratch.write("b.vtr", cube(1, data("p", "2")));
  scratch.write("top.vtp", square("1 0 1 2 0 1 2 1 1 1 1 1", data("p", "5")));
  scratch.write("inlet.vtp", square("-0 0 0 0 1 0 0 1 1 0 0 1"));
  scratch.write("slice.vtp", square(".5 0 0 .5 1 0 .5 1 1 .5 0 1"));
  const auto dataset = open_dataset_files(scratch.write(
      "all.vtm", document("vtkMultiBlockDataSet",
                          "<Block name='lid'><DataSet file='top.vtp'/><DataSet index='1'/></Block>"
                          "<DataSet name='solid' file='a.vtr'/><DataSet name='air' file='b.vtr'/>"
                          "<DataSet name='cut' file='slice.vtp'/>"
                          "<DataSet name='inlet' file='inlet.vtp'/>")));
  CHECK(numbers_in(first_mesh(*dataset).cell_types) == Numbers{11, 11});
  CHECK(values_named(*dataset, "p", 1) == Numbers{1, 2});
  CHECK(values_named(*dataset, "heat", 1)[0] == 7);
  CHECK(std::isnan(values_named(*dataset, "heat", 1)[1]));
  CHECK(face_counts(*dataset) == FaceCounts{{"lid", 1}, {"inlet", 1}});
  // Two of these places are also points of the first cube.
  CHECK(numbers_in(boundary_of(*dataset).patches(0)[0].faces.items) == Numbers{12, 13, 15, 14});
  CHECK(patch_values(*dataset, dataset->choose_field("p", 1), 0) == PatchValues{{"lid", {5}}});
  check_mentions(warnings_of(*dataset), "sides of its cells: cut\n");
  check_mentions(warnings_of(*dataset), "\"heat\" is NaN in the blocks that lack it: air\n");

  const std::string loop = document("vtkMultiBlockDataSet", "<DataSet file='loop.vtm'/>");
  check_mentions(refusal_of(scratch.write("loop.vtm", loop)), "contain themselves");
}

TEST_CASE("images on different lattices form a mesh") {
  const Scratch scratch;
  const std::string image = document("ImageData", "<Piece Extent='0 1 0 1 0 1'/>");
  scratch.write("a.vti", image);
  scratch.write("b.vti",
                replaced(image, "<ImageData", "<ImageData Origin='1 0 0' Spacing='2 1 1'"));
  const auto dataset = open_dataset_files(scratch.write(
      "a.vtm", document("vtkMultiBlockDataSet", "<DataSet file='a.vti'/><DataSet file='b.vti'/>")));
  CHECK(numbers_in(first_mesh(*dataset).cell_types) == Numbers{12, 12});
  CHECK(dataset->geometry(0)->point(15) == Vec3{3, 1, 1});
}

TEST_CASE("a pattern takes the times that its files state, or else their natural order") {
  const Scratch scratch;
  for (const int step : {2, 10, 9}) {
    const std::string p = data("p", std::to_string(step));
    scratch.write(fmt::format("a{}.vtr", step), cube(0, p));
    scratch.write(fmt::format("b{}.vtr", step),
                  cube(0, p, data("TimeValue", fmt::format("-{}", step))));
  }
  const auto counted = open_dataset_files(scratch.path("a*.vtr"));
  CHECK(counted->times() == Numbers{0, 1, 2});
  CHECK(values_named(*counted, "p", 1, 2) == Numbers{10});
  CHECK(counted->geometry(2) == counted->geometry(0));
  check_mentions(warnings_of(*counted), "times 0 to 2");
  const auto stated = open_dataset_files(scratch.path("b*.vtr"));
  CHECK(stated->times() == Numbers{-10, -9, -2});
  CHECK(values_named(*stated, "p", 1, 2) == Numbers{2});
  check_mentions(refusal_of(scratch.path("c*.vtr")), "no file matches");
  CHECK(
      Session().value(fmt::format("SELECT count(*) FROM '{}'", scratch.path("a*.vtr"))).to_sql() ==
      "24");
}

TEST_CASE("a series file gives each file its time") {
  const Scratch scratch;
  scratch.write("a.vtr", cube(0, data("p", "1")));
  scratch.write("b.vtr", cube(3, data("p", "2")));
  const std::string index = R"({"file-series-version": "1.0", "files": [
      {"name": "a.vtr", "time": 2.5}, {"name": "b.vtr", "time": 1}]})";
  const auto dataset = open_dataset_files(scratch.write("a.vtr.series", index));
  CHECK(dataset->times() == Numbers{1, 2.5});
  CHECK(values_named(*dataset, "p", 1, 1) == Numbers{1});
  CHECK(dataset->geometry(1)->point(0) == Vec3{0, 0, 0});
  CHECK(dataset->geometry(0)->point(0) == Vec3{3, 0, 0});
  const std::vector<std::array<const char*, 3>> faults = {{"1.0", "2.0", "version \"2.0\""},
                                                          {"2.5", "1", "are listed for time 1"},
                                                          {"2.5", "\"x\"", "no number"},
                                                          {"b.vtr", "c.vtr", "c.vtr"},
                                                          {"]}", "", "truncated"}};
  for (const auto& fault : faults) {
    check_mentions(refusal_of(scratch.write("b.series", replaced(index, fault[0], fault[1]))),
                   fault[2]);
  }
}

TEST_CASE("numbered velocities are a series, and other numbered arrays are not") {
  const Scratch scratch;
  const auto dataset = open_dataset_files(scratch.write(
      "a.vtr", cube(0, data("velocity_100", "4 5 6", 3) + data("velocity_20", "1 2 3", 3) +
                           data("p_100", "8") + data("p_20", "7") + data("region", "9"))));
  CHECK(dataset->times() == Numbers{20, 100});
  CHECK(dataset->fields().size() == 3);
  CHECK(values_named(*dataset, "", 3, 1) == Numbers{4, 5, 6});
  CHECK(values_named(*dataset, "p", 1, 0) == Numbers{7});
  CHECK(values_named(*dataset, "region", 1, 1) == Numbers{9});
  check_mentions(warnings_of(*dataset), "velocity_20 to velocity_100");

  const std::string zero = "0 0 0";
  for (const std::string& arrays :
       {data("mode_001", zero, 3) + data("mode_002", zero, 3), data("u1", "0") + data("u2", "0"),
        data("U", zero, 3) + data("U_0", zero, 3) + data("U_1", zero, 3)}) {
    CHECK(open_dataset_files(scratch.write("b.vtr", cube(0, arrays)))->times().size() == 1);
  }
}

TEST_CASE("a mesh loses its ghost cells and its blanked ones") {
  const Scratch scratch;
  const auto row = [&](const char* name, const std::string& points, const std::string& cells) {
    return scratch.write(
        name,
        document(
            "RectilinearGrid",
            fmt::format(
                "<Piece Extent='0 3 0 0 0 0'><PointData>{}</PointData><CellData>{}{}</CellData>"
                "<Coordinates>{}{}{}</Coordinates></Piece>",
                points, cells, data("p", "5 6 7"), data("x", "0 1 2 3"), data("y", "0"),
                data("z", "0"))));
  };
  const auto marks = [](const char* values) { return data("vtkGhostType", values, 1, "UInt8"); };
  // 2 and 16 say of a cell only that it has many neighbours, or lies outside.
  for (const std::string& cells : {marks("2 1 16"), marks("0 32 0"), marks("0 8 0"),
                                   data("vtkGhostLevels", "0 2 0", 1, "UInt8")}) {
    const auto dataset = open_dataset_files(row("a.vtr", "", cells));
    CHECK(numbers_in(first_mesh(*dataset).cell_points.items) == Numbers{0, 1, 2, 3});
    CHECK(values_named(*dataset, "p", 1) == Numbers{5, 7});
    CHECK(dataset->fields().size() == 1);
  }
  row("s0.vtr", marks("0 0 0 1"), "");
  row("s1.vtr", marks("2 0 0 1"), "");
  const auto series = open_dataset_files(scratch.path("s*.vtr"));
  CHECK(values_named(*series, "p", 1, 0) == Numbers{5, 6, 7});
  CHECK(values_named(*series, "p", 1, 1) == Numbers{6, 7});
  CHECK(series->geometry(1)->cell_count() == 2);
}

TEST_CASE("an image is NaN where it is blanked") {
  const Scratch scratch;
  const auto blanks_with = [&](const std::string& points, const std::string& cells) {
    const auto dataset = open_dataset_files(scratch.write(
        "a.vti",
        document(
            "ImageData",
            fmt::format("<Piece Extent='0 0 0 3 0 "
                        "0'><PointData>{}{}</PointData><CellData>{}{}</CellData></Piece>",
                        points, data("p", "1 2 3 4", 1, "Int16"), cells, data("c", "5 6 7")))));
    CHECK(std::holds_alternative<UniformGrid>(dataset->geometry(0)->shape));
    std::string all;
    for (const char* name : {"p", "c"}) {
      for (const double value : values_named(*dataset, name, 1)) all += fmt::format("{} ", value);
    }
    return all;
  };
  CHECK(blanks_with(data("vtkGhostType", "0 2 0 1", 1, "UInt8"), "") == "1 nan 3 4 nan nan 7 ");
  CHECK(blanks_with("", data("vtkGhostType", "1 32 32", 1, "UInt8")) == "1 2 nan nan 5 nan nan ");
}

TEST_CASE("a partitioned image lies where its index says, and its ghosts give way") {
  const Scratch scratch;
  const auto write_piece = [&](const char* name, const char* extent, const char* values,
                               const char* ghosts) {
    scratch.write(
        name,
        document("ImageData",
                 fmt::format("<Piece Extent='{} 0 0 0 0'><CellData>{}{}</CellData></Piece>", extent,
                             data("p", values), data("vtkGhostType", ghosts, 1, "UInt8"))));
    return fmt::format("<Piece Extent='{} 0 0 0 0' Source='{}'/>", extent, name);
  };
  const std::string pieces = write_piece("a.vti", "0 3", "1 2 -1", "0 0 1") +
                             write_piece("b.vti", "1 4", "-1 3 4", "1 0 0");
  const auto dataset = open_dataset_files(
      scratch.write("a.pvti", replaced(document("PImageData", pieces), "<PImageData",
                                       "<PImageData Origin='5 6 7' Spacing='2 1 1'")));
  CHECK(values_named(*dataset, "p", 1) == Numbers{1, 2, 3, 4});
  CHECK(dataset->geometry(0)->point(4) == Vec3{13, 6, 7});
}

TEST_CASE("the regions of a case may have blocks of one name and different fields") {
  const Scratch scratch;
  scratch.write("a.vtr", cube(0, data("p", "1")));
  scratch.write("b.vtr", cube(1, ""));
  scratch.write("a.vtp", square("0 0 1 1 0 1 1 1 1 0 1 1", data("p", "5")));
  scratch.write("b.vtp", square("1 0 1 2 0 1 2 1 1 1 1 1"));
  const auto region = [](char name) {
    return fmt::format(
        "<Block name='{0}'><DataSet name='internal' file='{0}.vtr'/>"
        "<DataSet name='top' file='{0}.vtp'/></Block>",
        name);
  };
  const auto dataset = open_dataset_files(
      scratch.write("a.vtm", document("vtkMultiBlockDataSet", region('a') + region('b'))));
  CHECK(values_named(*dataset, "p", 1)[0] == 1);
  CHECK(std::isnan(values_named(*dataset, "p", 1)[1]));
  CHECK(patch_values(*dataset, dataset->fields()[0], 0).at("top")[0] == 5);
}

}  // namespace codims::testing
