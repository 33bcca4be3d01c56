#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <future>

#include "tests/importer/support.hpp"

namespace codims::testing {
namespace {

constexpr const char* legacy_tetrahedron = R"(# vtk DataFile Version 3.0
one cell
ASCII
DATASET UNSTRUCTURED_GRID
POINTS 4 double
0 0 0 1 0 0 0 1 0 0 0 0.1234567890123456
CELLS 1 5
4 0 1 2 3
CELL_TYPES 1
10
CELL_DATA 1
VECTORS U float
1 2 3
VECTORS force float
4 5 6
)";

void write_foam(const Scratch& scratch, const std::string& name, std::string_view type,
                std::string_view body) {
  scratch.write(name,
                fmt::format("FoamFile {{ version 2.0; format ascii; class {}; object {}; }}\n{}\n",
                            type, name.substr(name.rfind('/') + 1), body));
}

// One prism on a pentagon.
std::string write_foam_case(const Scratch& scratch) {
  const std::string mesh = "constant/polyMesh/";
  write_foam(scratch, mesh + "points", "vectorField",
             "10((0 0 0)(2 0 0)(3 1 0)(1 2 0)(-1 1 0)(0 0 1)(2 0 1)(3 1 1)(1 2 1)(-1 1 1))");
  write_foam(scratch, mesh + "faces", "faceList",
             "7(4(0 1 6 5)4(1 2 7 6)4(2 3 8 7)4(3 4 9 8)4(4 0 5 9)5(4 3 2 1 0)5(5 6 7 8 9))");
  write_foam(scratch, mesh + "owner", "labelList", "7(0 0 0 0 0 0 0)");
  write_foam(scratch, mesh + "neighbour", "labelList", "0()");
  write_foam(
      scratch, mesh + "boundary", "polyBoundaryMesh",
      "4(inlet{type patch; nFaces 1; startFace 0;} outlet{type patch; nFaces 1; startFace 1;}"
      "walls{type wall; inGroups 1(wall); nFaces 3; startFace 2;}"
      "planes{type empty; nFaces 2; startFace 5;})");
  write_foam(scratch, "system/controlDict", "dictionary", "");
  for (const int time : {0, 2, 10}) {
    write_foam(scratch, fmt::format("{}/U", time), "volVectorField",
               fmt::format("dimensions [0 1 -1 0 0 0 0]; internalField uniform ({} 1 0);"
                           "boundaryField {{ inlet {{ type fixedValue; value uniform (0 5 0); }}"
                           "outlet {{ type zeroGradient; }} walls {{ type noSlip; }}"
                           "planes {{ type empty; }} }}",
                           time));
  }
  return scratch.write("a.foam", "");
}

}  // namespace

TEST_CASE("a legacy file gives all its arrays, alone or in a series") {
  const Scratch scratch;
  const auto dataset = open_dataset_files(scratch.write("step 9.VTK", legacy_tetrahedron));
  CHECK(dataset->geometry(0)->point(3) == Vec3{0, 0, 0.1234567890123456});
  CHECK(values_named(*dataset, "", 3) == Numbers{1, 2, 3});
  CHECK(values_named(*dataset, "force", 3) == Numbers{4, 5, 6});
  scratch.write("step 10.VTK", replaced(legacy_tetrahedron, "\n1 2 3", "\n7 8 9"));
  const auto series = open_dataset_files(scratch.path("step*.VTK"));
  CHECK(values_named(*series, "U", 3, 1) == Numbers{7, 8, 9});
  CHECK(series->geometry(1) == series->geometry(0));
}

TEST_CASE("a legacy text needs no line end after its last value") {
  const Scratch scratch;
  const std::string text = replaced(legacy_tetrahedron, "4 5 6\n", "4 5 6");
  const auto dataset = open_dataset_files(scratch.write("a.vtk", text));
  CHECK(numbers_in(dataset->read(dataset->fields().back(), 0)) == Numbers{4, 5, 6});
}

TEST_CASE("a legacy file that ends before its cells or its arrays brings a warning") {
  const Scratch scratch;
  const std::string whole = legacy_tetrahedron;
  CHECK(warnings_of(*open_dataset_files(scratch.write("a.vtk", whole))).empty());
  for (const std::string& text :
       {whole.substr(0, whole.find("VECTORS")),
        replaced(whole.substr(0, whole.find("CELLS")), "UNSTRUCTURED_GRID", "POLYDATA")}) {
    check_mentions(warnings_of(*open_dataset_files(scratch.write("a.vtk", text))),
                   "may be truncated");
  }
}

TEST_CASE("a legacy text may hold values that are not finite, but no such point") {
  const Scratch scratch;
  const std::string text =
      replaced(replaced(legacy_tetrahedron, "4 5 6", "-inf -NaN\nInf"), "force", "nan");
  const Numbers values = values_named(*open_dataset_files(scratch.write("a.vtk", text)), "nan", 3);
  CHECK(values.at(0) == -HUGE_VAL);
  CHECK(std::isnan(values.at(1)));
  CHECK(values.at(2) == HUGE_VAL);
  check_mentions(refusal_of(scratch.write("a.vtk", replaced(text, "0 0 0 1", "0 0 0 nan"))),
                 "not finite");
}

TEST_CASE("a pattern of legacy files takes the times in their field data") {
  const Scratch scratch;
  scratch.write("1.vtk", replaced(legacy_tetrahedron, "POINTS",
                                  "FIELD FieldData 1\nTIME 1 1 double\n0.25\nPOINTS"));
  using namespace std::string_literals;
  scratch.write("0.vtk",
                "# vtk DataFile Version 2.0\nlater\nBINARY\nDATASET POLYDATA\n"
                "FIELD FieldData 1\nTimeValue 1 1 float\n\x3f\xc0\0\0\n"s);
  CHECK(open_dataset_files(scratch.path("*.vtk"))->times() == Numbers{0.25, 1.5});
}

TEST_CASE("a damaged legacy file is refused by name") {
  const Scratch scratch;
  const std::vector<std::array<const char*, 3>> faults = {
      {"Version 3.0", "Version 7.0", "7.0"},      {"4 0 1 2 3", "4 0 1 2 9", "a.vtk"},
      {"\n10\n", "\n12\n", "hexahedron"},         {"4 5 6\n", "4 5", "a.vtk"},
      {"CELL_DATA 1", "CELL_DATA 2", "a.vtk"},    {"# vtk", "", "a.vtk"},
      {"POINTS 4", "POINTS 2000000000", "a.vtk"}, {"CELLS 1 5", "CELLS 1 2000000000", "a.vtk"}};
  for (const auto& fault : faults) {
    INFO(std::string(fault[0]));
    check_mentions(
        refusal_of(scratch.write("a.vtk", replaced(legacy_tetrahedron, fault[0], fault[1]))),
        fault[2]);
  }
  check_mentions(refusal_of(scratch.path("absent.vtk")), "No such file");
}

TEST_CASE("an OpenFOAM case has its polyhedra and the values on its walls") {
  const Scratch scratch;
  const auto dataset = open_dataset_files(write_foam_case(scratch));
  CHECK(dataset->times() == Numbers{0, 2, 10});
  CHECK(numbers_in(first_mesh(*dataset).cell_types) == Numbers{42});
  CHECK(first_mesh(*dataset).face_points.items.tuples == 30);
  CHECK(values_named(*dataset, "U", 3, 2) == Numbers{10, 1, 0});
  CHECK(face_counts(*dataset) ==
        FaceCounts{{"inlet", 1}, {"outlet", 1}, {"walls", 3}, {"planes", 2}});
  CHECK(patch_values(*dataset, dataset->choose_field("U", 3), 1) ==
        PatchValues{{"inlet", {0, 5, 0}}, {"outlet", {2, 1, 0}}, {"walls", Numbers(9)}});
  check_mentions(refusal_of(scratch.write("elsewhere/a.foam", "")), "elsewhere/a.foam");
}

TEST_CASE("an OpenFOAM case opens by its folder too, and names what is left out") {
  const Scratch scratch;
  write_foam_case(scratch);
  write_foam(scratch, "10/phi", "surfaceScalarField", "");
  write_foam(scratch, "10/pMean", "volScalarField", "");
  scratch.write("10/lagrangian/spray/positions", "");
  for (const char* name : {"", "system/controlDict"}) {
    const auto dataset = open_dataset_files(scratch.path(name));
    CHECK(values_named(*dataset, "U", 3, 1) == Numbers{2, 1, 0});
    for (const char* part : {"on faces are not read: phi", "lacks are not read: pMean",
                             "clouds are not read: spray"}) {
      check_mentions(warnings_of(*dataset), part);
    }
  }
  check_mentions(refusal_of(scratch.path("10")), "no OpenFOAM case");
}

TEST_CASE("initial conditions that only OpenFOAM can work out are left out") {
  const Scratch scratch;
  const std::string path = write_foam_case(scratch);
  const std::string initial = read_file(scratch.path("0/U"));
  scratch.write("0/U", initial + "// #calc \"1 + 2\";\n");
  CHECK(open_dataset_files(path)->times() == Numbers{0, 2, 10});
  scratch.write(
      "0/U", replaced(initial, "inlet", "\n#includeEtc \"caseDicts/setConstraintTypes\"\ninlet"));
  const auto dataset = open_dataset_files(path);
  CHECK(dataset->times() == Numbers{2, 10});
  check_mentions(warnings_of(*dataset), "#includeEtc");
}

TEST_CASE("a decomposed OpenFOAM case is read from its processors, unless it was reconstructed") {
  namespace fs = std::filesystem;
  const Scratch share;
  write_foam_case(share);
  for (const char* name : {"constant/polyMesh/boundary", "0/U", "2/U", "10/U"}) {
    share.write(name, replaced(read_file(share.path(name)), "outlet", "procBoundary0to1"));
  }
  const Scratch scratch;
  const std::string path = write_foam_case(scratch);
  for (const char* name : {"processor0", "processor1"}) {
    fs::copy(share.path(), scratch.path(name), fs::copy_options::recursive);
  }
  CHECK(values_named(*open_dataset_files(path), "U", 3, 2) == Numbers{10, 1, 0});
  fs::remove_all(scratch.path("10"));
  const auto dataset = open_dataset_files(path);
  CHECK(values_named(*dataset, "U", 3, 2) == Numbers{10, 1, 0, 10, 1, 0});
  CHECK(face_counts(*dataset) == FaceCounts{{"inlet", 2}, {"walls", 6}, {"planes", 4}});
  fs::remove_all(scratch.path("processor1/2"));
  check_mentions(refusal_of(path), "processor1 has other times");
}

TEST_CASE("each region of an OpenFOAM case has its own fields and conditions") {
  namespace fs = std::filesystem;
  const Scratch whole;
  write_foam_case(whole);
  const Scratch scratch;
  for (const std::string region : {"air", "steel"}) {
    fs::create_directories(scratch.path("constant/" + region));
    fs::copy(whole.path("constant"), scratch.path("constant/" + region),
             fs::copy_options::recursive);
  }
  scratch.write("2/air/U", read_file(whole.path("2/U")));
  const auto dataset = open_dataset_files(scratch.path());
  const Numbers velocities = values_named(*dataset, "U", 3);
  CHECK(velocities.at(0) == 2);
  CHECK(std::isnan(velocities.at(3)));
  CHECK(!patch_values(*dataset, dataset->choose_field("U", 3), 0).contains("planes"));
}

TEST_CASE("on a slip or symmetry patch, a vector keeps only its tangential part") {
  const Scratch scratch;
  const std::string path = write_foam_case(scratch);
  const std::string boundary = "constant/polyMesh/boundary";
  scratch.write(boundary,
                replaced(read_file(scratch.path(boundary)), "type empty", "type symmetry"));
  for (const char* inlet : {"inlet", "\"(in|up)l.*\""}) {
    write_foam(scratch, "0/U", "volVectorField",
               fmt::format("dimensions [0 1 -1 0 0 0 0]; internalField uniform (3 4 5);"
                           "boundaryField {{ {} {{ type slip; }} /* outlet {{ type slip; }} */"
                           "walls {{ type noSlip; }} outlet {{ type zeroGradient; }}"
                           "planes {{ type symmetry; }} }}",
                           inlet));
    const auto dataset = open_dataset_files(path);
    CHECK(patch_values(*dataset, dataset->choose_field("U", 3), 0) ==
          PatchValues{{"inlet", {3, 0, 5}},
                      {"outlet", {3, 4, 5}},
                      {"walls", Numbers(9)},
                      {"planes", {3, 4, 0, 3, 4, 0}}});
  }
}

TEST_CASE("an imported series is read from several threads, and goes on after a damaged step") {
  const Scratch scratch;
  constexpr int steps = 12;
  for (int step = 0; step < steps; ++step) {
    scratch.write(
        fmt::format("{}.vtk", step),
        replaced(legacy_tetrahedron, "\n1 2 3", step == 5 ? "\nx" : fmt::format("\n{} 2 3", step)));
  }
  const auto series = open_dataset_files(scratch.path("*.vtk"));
  std::vector<std::future<Numbers>> reads;
  reads.reserve(steps);
  for (int step = 0; step < steps; ++step) {
    reads.push_back(
        std::async(std::launch::async, [&, step] { return values_named(*series, "U", 3, step); }));
  }
  for (int step = 0; step < steps; ++step) {
    if (step == 5) {
      CHECK_THROWS_AS(reads[step].get(), Error);
    } else {
      CHECK(reads[step].get() == Numbers{static_cast<double>(step), 2, 3});
    }
  }
}

TEST_CASE("an EnSight case has its times and parts") {
  const Scratch scratch;
  scratch.write("a.geo",
                "a\nb\nnode id off\nelement id off\n"
                "part\n1\nwater\ncoordinates\n3\n0\n1\n0\n0\n0\n1\n0\n0\n0\ntria3\n1\n1 2 3\n"
                "part\n2\nshore\ncoordinates\n2\n1\n0\n0\n1\n0\n0\nbar2\n1\n1 2\n");
  for (const int step : {1, 2}) {
    scratch.write(fmt::format("p.0{}", step),
                  fmt::format("p\npart\n1\ntria3\n{}\npart\n2\nbar2\n-{}\n", step, step));
  }
  const auto dataset = open_dataset_files(scratch.write(
      "a.case",
      "FORMAT\ntype: ensight gold\nGEOMETRY\nmodel: a.geo\nVARIABLE\nscalar per element: 1 p p.**\n"
      "TIME\ntime set: 1\nnumber of steps: 2\nfilename start number: 1\nfilename increment: 1\n"
      "time values: 0.25 0.75\n"));
  CHECK(dataset->times() == Numbers{0.25, 0.75});
  CHECK(values_named(*dataset, "p", 1, 1) == Numbers{2});
  CHECK(numbers_in(boundary_of(*dataset).patches(1).at(0).faces.items) == Numbers{1, 2});
  CHECK(patch_values(*dataset, dataset->fields()[0], 1) == PatchValues{{"shore", {-2}}});

  // VTK itself would take zeros for the lines that are missing.
  for (const auto& cut : std::map<std::string, std::string>{{"p.02", "-2"}, {"a.geo", "0\nbar2"}}) {
    const std::string whole = read_file(scratch.path(cut.first));
    scratch.write(cut.first, whole.substr(0, whole.find(cut.second)));
    check_mentions(refusal_of(scratch.path("a.case")), cut.first + " is truncated");
    scratch.write(cut.first, whole);
  }
}

TEST_CASE("an Exodus file has its times and side sets, and may not lack a byte") {
  const std::string path = source_path("tests/importer/data/tetrahedron.exo");
  const auto dataset = open_dataset_files(path);
  CHECK(dataset->times() == Numbers{0.5, 2});
  CHECK(values_named(*dataset, "p", 1, 1) == Numbers{8});
  CHECK(dataset->geometry(1) == dataset->geometry(0));
  CHECK(face_counts(*dataset) == FaceCounts{{"floor", 1}});
  const Scratch scratch;
  const std::string whole = read_file(path);
  for (const std::size_t size : {std::size_t{100}, whole.size() - 40, whole.size() - 1}) {
    check_mentions(refusal_of(scratch.write("a.exo", whole.substr(0, size))), "is truncated");
  }
}

}  // namespace codims::testing
