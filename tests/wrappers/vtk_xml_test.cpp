#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

#include "tests/wrappers/support.hpp"
#include "wrappers/install.hpp"

namespace codims::testing {
namespace {

std::vector<std::string> fixtures(std::string_view extension) {
  std::vector<std::string> paths;
  for (const auto& entry :
       std::filesystem::directory_iterator(source_path("tests/wrappers/data"))) {
    if (entry.path().string().ends_with(extension)) paths.push_back(entry.path());
  }
  REQUIRE(!paths.empty());
  return paths;
}

// The formulas of data/make_fixtures.py.
void check_fixture_fields(const Dataset& dataset) {
  const auto geometry = dataset.geometry(0);
  Numbers twice;
  Numbers shifted;
  for (std::size_t i = 0; i < 3 * geometry->point_count(); ++i) {
    twice.push_back(2 * geometry->point(i / 3)[i % 3]);
    shifted.push_back(geometry->point(i / 3)[i % 3] + 0.5);
  }
  Numbers countdown(geometry->cell_count());
  for (std::size_t i = 0; i < countdown.size(); ++i) countdown[i] = 300 - static_cast<double>(i);
  CHECK(dataset.fields().size() == 3);
  CHECK(numbers_in(dataset.read(dataset.choose_field("twice", 3), 0)) == twice);
  CHECK(numbers_in(dataset.read(dataset.choose_field("", 3), 0)) == shifted);
  CHECK(numbers_in(dataset.read(dataset.choose_field("n", 1), 0)) == countdown);
}

std::string array(std::string_view type, std::string_view name, std::string_view values,
                  int components = 1) {
  return fmt::format("<DataArray type='{}' Name='{}' NumberOfComponents='{}'>{}</DataArray>", type,
                     name, components, values);
}

std::string tetrahedron(double p = 0, double height = 1, bool as_polyhedron = false) {
  const std::string faces = array("Int32", "faces", "4 3 0 2 1 3 0 1 3 3 1 2 3 3 2 0 3") +
                            array("Int32", "faceoffsets", "17");
  return fmt::format(
      "<Piece NumberOfPoints='4' NumberOfCells='1'><PointData>{}</PointData><Points>{}</Points>"
      "<Cells>{}{}{}{}</Cells></Piece>",
      array("Float64", "p", fmt::format("{} 1 2 3", p)),
      array("Float32", "", fmt::format("0 0 0 1 0 0 0 1 0 0 0 {}", height), 3),
      array("Int64", "connectivity", "0 1 2 3"), array("Int32", "offsets", "4"),
      array("UInt8", "types", as_polyhedron ? "42" : "10"), as_polyhedron ? faces : "");
}

std::string vtk_file(std::string_view type, std::string_view content) {
  return fmt::format("<VTKFile type='{0}'><!-- a <remark> --><{0}>{1}</{0}></VTKFile>", type,
                     content);
}

std::string mesh_file(std::string_view pieces) { return vtk_file("UnstructuredGrid", pieces); }

std::string entry(double time, std::string_view file, int part = 0) {
  return fmt::format("<DataSet timestep='{}' part='{}' file='{}'/>", time, part, file);
}

const Mesh& mesh_of(const Dataset& dataset) { return std::get<Mesh>(dataset.geometry(0)->shape); }

std::size_t open_files_and_mappings() {
  std::ifstream maps("/proc/self/maps");
  std::size_t count = 0;
  for (std::string line; std::getline(maps, line);) count += line.ends_with(".vtu") ? 1 : 0;
  return count + static_cast<std::size_t>(
                     std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}));
}

}  // namespace

TEST_CASE("a mesh that VTK wrote reads the same in every encoding") {
  for (const std::string& path : fixtures(".vtu")) {
    INFO(path);
    const auto dataset = open_vtk_xml(path);
    const Mesh& mesh = mesh_of(*dataset);
    CHECK(dataset->geometry(0)->point(8) == Vec3{0.5, 0.5, 2});
    CHECK(numbers_in(mesh.cell_types) == Numbers{12, 42, 10});
    CHECK(numbers_in(mesh.cell_points.ends) == Numbers{8, 13, 17});
    CHECK(numbers_in(mesh.cell_points.items) ==
          Numbers{0, 1, 2, 3, 4, 5, 6, 7, 4, 5, 6, 7, 8, 1, 9, 2, 5});
    CHECK(numbers_in(mesh.cell_faces.ends) == Numbers{0, 5, 5});
    CHECK(numbers_in(mesh.face_points.items) ==
          Numbers{7, 6, 5, 4, 4, 5, 8, 5, 6, 8, 6, 7, 8, 7, 4, 8});
    check_fixture_fields(*dataset);
  }
}

TEST_CASE("an image keeps its direction and the start of its extent") {
  for (const std::string& path : fixtures(".vti")) {
    INFO(path);
    const auto dataset = open_vtk_xml(path);
    CHECK(std::get<UniformGrid>(dataset->geometry(0)->shape) ==
          UniformGrid{{3, 4, 2}, {12, 21, 30}, {{{0, 0.5, 0}, {-2, 0, 0}, {0, 0, 4}}}});
    check_fixture_fields(*dataset);
  }
}

TEST_CASE("a truncated VTK file is refused") {
  const Scratch scratch;
  for (const std::string& path : fixtures("endian.vtu")) {
    const std::string whole = read_file(path);
    const std::size_t end_of_values =
        std::min(whole.rfind("\n  </AppendedData>"), whole.size() - 2);
    for (std::size_t size = end_of_values - 1; size < whole.size(); size -= 23) {
      INFO(path, " cut to ", size);
      const std::string cut = scratch.write("cut.vtu", whole.substr(0, size));
      check_mentions(error_in_reading(open_vtk_xml, cut), size < 32 ? "cut.vtu" : "truncated");
    }
  }
}

TEST_CASE("a VTK file with changed bytes is read or refused, and nothing worse") {
  const Scratch scratch;
  std::mt19937 random(7);
  std::size_t refused = 0;
  for (const std::string& path : fixtures("")) {
    if (path.find(".vt") == std::string::npos) continue;
    const std::string whole = read_file(path);
    for (int round = 0; round < 150; ++round) {
      std::string bytes = whole;
      bytes[random() % bytes.size()] = static_cast<char>(round % 2 == 0 ? '9' : random());
      refused += error_in_reading(open_vtk_xml, scratch.write("a.vtu", bytes)).empty() ? 0 : 1;
    }
  }
  CHECK(refused > 100);
}

TEST_CASE("counts and indices are checked") {
  const Scratch scratch;
  const std::vector<std::array<std::string_view, 3>> faults = {
      {">0 1 2 3</DataArray><DataArray", ">0 1 2 4</DataArray><DataArray", "cell 0 uses a point"},
      {">0 1 2 3</DataArray><DataArray", ">0 1 2 -1</DataArray><DataArray", "cell 0 uses a point"},
      {">0 1 2 3</DataArray><DataArray", ">0 1 2 4294967296</DataArray><DataArray", "uses a point"},
      {">4<", ">5<", "call for 5 indices of points, but there are 4"},
      {">10<", ">12<", "cell 0 has 4 points, but a hexahedron has 8"},
      {">10<", ">42<", "no array of integers named \"faces\""},
      {"Points='4'", "Points='2000000000'", "has 12 values where 6000000000 are needed"},
      {"Points='4'", "Points='many'", "must be a count"},
      {"0 0 0 1 0 0", "0 0 0 nan 0 0", "point 1 has the coordinate nan"},
      {"0 0 0 1 0 0", "0 0 0 1,5 0 0", "holds \"1,5\""},
      {"<VTKFile", "<VTKFile compressor='zstd'", "compressor \"zstd\" is not supported"},
      {"<VTKFile", "<VTKFile version='3.0'", "version 3.0"},
  };
  for (const auto& [from, to, message] : faults) {
    const std::string path = scratch.write("a.vtu", replaced(mesh_file(tetrahedron()), from, to));
    check_mentions(error_in_reading(open_vtk_xml, path), message);
  }
}

TEST_CASE("base64 may start anew after the header") {
  const Scratch scratch;
  for (const std::string_view encoded : {"BAAAAA==AQIDBA==", "BAAAAAECAwQ="}) {
    const auto dataset = open_vtk_xml(scratch.write(
        "a.vti", vtk_file("ImageData",
                          fmt::format("<Piece Extent='0 3 0 0 0 0'><PointData><DataArray Name='a' "
                                      "type='UInt8' format='binary'>\n {}\n</DataArray></PointData>"
                                      "</Piece>",
                                      encoded))));
    CHECK(numbers_in(dataset->read(dataset->fields()[0], 0)) == Numbers{1, 2, 3, 4});
  }
}

TEST_CASE("pieces, partitions and parts form one mesh") {
  const Scratch scratch;
  scratch.write("a.vtu", mesh_file(tetrahedron(7)));
  scratch.write("b.vtu", mesh_file(tetrahedron(8, -1, true)));
  const std::string empty = "<Piece NumberOfPoints='0' NumberOfCells='0'/>";
  for (const std::string& path :
       {scratch.write("one.vtu", mesh_file(empty + tetrahedron(7) + tetrahedron(8, -1, true))),
        scratch.write("two.pvtu", vtk_file("PUnstructuredGrid",
                                           "<Piece Source='a.vtu'/><Piece Source='b.vtu'/>")),
        scratch.write("parts.pvd",
                      vtk_file("Collection", entry(0, "b.vtu", 10) + entry(0, "a.vtu", 2)))}) {
    const auto dataset = open_vtk_xml(path);
    const Mesh& mesh = mesh_of(*dataset);
    CHECK(dataset->geometry(0)->point(7) == Vec3{0, 0, -1});
    CHECK(numbers_in(mesh.cell_points.items) == Numbers{0, 1, 2, 3, 4, 5, 6, 7});
    CHECK(numbers_in(mesh.cell_faces.ends) == Numbers{0, 4});
    CHECK(numbers_in(mesh.face_points.items) == Numbers{4, 6, 5, 4, 5, 7, 5, 6, 7, 6, 4, 7});
    CHECK(numbers_in(dataset->read(dataset->fields()[0], 0)) == Numbers{7, 1, 2, 3, 8, 1, 2, 3});
  }
}

TEST_CASE("pieces of an image are put in their places") {
  const Scratch scratch;
  const auto piece = [](std::string_view extent, std::string_view values) {
    return fmt::format("<Piece Extent='{}'><PointData>{}</PointData></Piece>", extent,
                       array("Int16", "a", values));
  };
  const std::string left = piece("0 1 0 1 0 0", "0 1 3 4");
  const auto dataset = open_vtk_xml(
      scratch.write("a.vti", vtk_file("ImageData", piece("1 2 0 1 0 0", "1 2 4 5") + left)));
  CHECK(numbers_in(dataset->read(dataset->fields()[0], 0)) == Numbers{0, 1, 2, 3, 4, 5});
  const std::string gap =
      scratch.write("b.vti", vtk_file("ImageData", piece("3 4 0 1 0 0", "1 2 4 5") + left));
  check_mentions(error_in_reading(open_vtk_xml, gap), "do not fill one box");
}

TEST_CASE("a series is sorted by time, and shares its mesh only while that is the same") {
  const Scratch scratch;
  scratch.write("in/first.vtu", mesh_file(tetrahedron(10)));
  scratch.write("in/same.vtu", mesh_file(tetrahedron(11)));
  scratch.write("in/respelled.vtu", replaced(mesh_file(tetrahedron(12)), "0 0 0 1", "0.0 0 0 1"));
  scratch.write("in/moved.vtu", mesh_file(tetrahedron(13, 2)));
  scratch.write("in/turned.vtu", replaced(mesh_file(tetrahedron(14)), ">0 1 2 3<", ">0 2 1 3<"));
  const auto dataset = open_vtk_xml(scratch.write(
      "a.pvd",
      vtk_file("Collection", entry(30, "in/moved.vtu") + entry(-1, "in/first.vtu") +
                                 entry(4, "in\\respelled.vtu") + entry(0.5, "in/same.vtu") +
                                 entry(100, "in/turned.vtu") + entry(0.5, "in/same.vtu"))));
  CHECK(dataset->times() == Numbers{-1, 0.5, 4, 30, 100});
  for (std::size_t i = 0; i < 5; ++i) {
    CHECK(numbers_in(dataset->read(dataset->fields()[0], i))[0] == 10 + static_cast<double>(i));
    CHECK((dataset->geometry(i) == dataset->geometry(0)) == (i < 3));
  }
  CHECK(dataset->geometry(3)->point(3) == Vec3{0, 0, 2});
}

TEST_CASE("one cell that is joined anew is seen, anywhere in a large mesh") {
  const Scratch scratch;
  const std::string blanks(1 << 20, ' ');
  for (const char* corners : {"1 2", "2 1"}) {
    scratch.write(fmt::format("{}.vtu", corners),
                  replaced(mesh_file(tetrahedron(10)), ">0 1 2 3<",
                           fmt::format(">0{}{}{}3<", blanks, corners, blanks)));
  }
  const auto dataset = open_dataset_files(scratch.path("*.vtu"));
  CHECK(dataset->geometry(1) != dataset->geometry(0));
}

TEST_CASE("an array that would decompress to far more than its piece needs is refused unread") {
  const Scratch scratch;
  // The block is no zlib data, so the message would differ if it were decompressed.
  const std::string path = scratch.write(
      "a.vti",
      "<VTKFile type='ImageData' compressor='vtkZLibDataCompressor'><ImageData><Piece "
      "Extent='0 1 0 0 0 0'><PointData><DataArray Name='p' type='UInt8' format='appended' "
      "offset='0'/></PointData></Piece></ImageData><AppendedData encoding='raw'>_" +
          bytes_of_values<std::uint32_t>({1, 1'000'000, 0, 1000}) + std::string(1000, 'x') +
          "</AppendedData></VTKFile>");
  check_mentions(error_in_reading(open_vtk_xml, path), "1000000 values where 2 are needed");
}

TEST_CASE("the faults of a series name their file") {
  const Scratch scratch;
  scratch.write("a.vtu", mesh_file(tetrahedron()));
  scratch.write("b.vtu", replaced(mesh_file(tetrahedron()), "Name='p'", "Name='q'"));
  const auto error = [&](const std::string& second) {
    return error_in_reading(
        open_vtk_xml, scratch.write("a.pvd", vtk_file("Collection", entry(0, "a.vtu") + second)));
  };
  check_mentions(error(entry(1, "b.vtu")), "b.vtu: it lacks the field \"p\"");
  check_mentions(error(entry(1, "gone.vtu")), "gone.vtu");
  check_mentions(error(entry(0, "b.vtu")), "are listed for time 0");
  check_mentions(error(entry(1, "a.pvd")), "type Collection is not supported");
}

TEST_CASE("a long series holds no files") {
  const Scratch scratch;
  const std::string snapshot = fixtures("raw_lz4_uint32_littleendian.vtu")[0];
  std::string entries;
  for (int i = 0; i < 500; ++i) entries += entry(i, snapshot);
  const auto dataset = open_vtk_xml(scratch.write("a.pvd", vtk_file("Collection", entries)));
  const std::size_t before = open_files_and_mappings();
  for (std::size_t i = 0; i < 500; ++i) {
    REQUIRE(dataset->geometry(i) == dataset->geometry(0));
    dataset->read(dataset->fields()[0], i);
  }
  CHECK(open_files_and_mappings() == before);
}

TEST_CASE("both layouts of polyhedra give the same real mesh") {
  const auto older = shared_data("flows/buildings.vtu");
  const auto newer = shared_data("flows/buildings_v23.vtu");
  if (!older || !newer) return;
  const auto a = open_vtk_xml(*older);
  const auto b = open_vtk_xml(*newer);
  const Numbers types = numbers_in(mesh_of(*a).cell_types);
  CHECK(std::count(types.begin(), types.end(), 42) == 648);
  CHECK(std::count(types.begin(), types.end(), 12) == 9468);
  for (const auto lists : {&Mesh::cell_points, &Mesh::cell_faces, &Mesh::face_points}) {
    CHECK(numbers_in((mesh_of(*a).*lists).ends) == numbers_in((mesh_of(*b).*lists).ends));
    CHECK(numbers_in((mesh_of(*a).*lists).items) == numbers_in((mesh_of(*b).*lists).items));
  }
  CHECK(numbers_in(a->read(a->choose_field("U", 3), 0)) ==
        numbers_in(b->read(b->choose_field("U", 3), 0)));
}

}  // namespace codims::testing
