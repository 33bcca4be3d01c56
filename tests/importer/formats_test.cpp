#include <fmt/core.h>

#include <cmath>
#include <cstring>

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

template <class T>
void put_at(std::string& bytes, std::size_t offset, const std::vector<T>& values) {
  std::memcpy(&bytes[offset], values.data(), values.size() * sizeof(T));
}

// Of float32 values, with the axes (0 2 0), (-1 0 0) and (0 0 -3) from the point (5 6 7).
std::string nifti_header(const std::vector<std::int16_t>& dimensions, float slope = 0) {
  std::string bytes(352, '\0');
  put_at<std::int32_t>(bytes, 0, {348});
  put_at(bytes, 40, dimensions);
  put_at<std::int16_t>(bytes, 70, {16, 32});
  put_at<float>(bytes, 76, {1, 2, 1, 3, 0.5F, 1, 1, 1, 352, slope, slope});
  put_at<std::int16_t>(bytes, 254, {1});
  put_at<float>(bytes, 280, {0, -1, 0, 5, 2, 0, 0, 6, 0, 0, -3, 7});
  return bytes.replace(344, 3, "n+1");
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

TEST_CASE("a damaged legacy file is refused by name") {
  const Scratch scratch;
  const std::vector<std::array<const char*, 3>> faults = {
      {"Version 3.0", "Version 7.0", "7.0"},   {"4 0 1 2 3", "4 0 1 2 9", "a.vtk"},
      {"\n10\n", "\n12\n", "hexahedron"},      {"4 5 6\n", "4 5", "a.vtk"},
      {"CELL_DATA 1", "CELL_DATA 2", "a.vtk"}, {"# vtk", "", "a.vtk"}};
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

TEST_CASE("a turned and mirrored volume lands in one place from NRRD, MetaImage and NIfTI") {
  const Scratch scratch;
  const std::string values = bytes_of_values<float>({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  for (const std::string& path :
       {scratch.write("a.nrrd",
                      "NRRD0004\ntype: float\ndimension: 3\nspace dimension: 3\nsizes: 3 2 2\n"
                      "space directions: (0,2,0) (-1,0,0) (0,0,-3)\nspace origin: (5,6,7)\n"
                      "endian: little\nencoding: raw\n\n" +
                          values),
        scratch.write("a.mha",
                      "NDims = 3\nBinaryData = True\nTransformMatrix = 0 1 0 -1 0 0 0 0 -1\n"
                      "Offset = 5 6 7\nElementSpacing = 2 1 3\nDimSize = 3 2 2\n"
                      "ElementType = MET_FLOAT\nElementDataFile = LOCAL\n" +
                          values),
        scratch.write("a.nii", nifti_header({3, 3, 2, 2}) + values)}) {
    INFO(path);
    const auto dataset = open_dataset_files(path);
    CHECK(std::get<UniformGrid>(dataset->geometry(0)->shape) ==
          UniformGrid{{3, 2, 2}, {5, 6, 7}, {{{0, 2, 0}, {-1, 0, 0}, {0, 0, -3}}}});
    CHECK(values_named(*dataset, "value", 1) == Numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  }
}

TEST_CASE("a NIfTI file may give its place as a quaternion") {
  const Scratch scratch;
  std::string header = nifti_header({3, 3, 2, 2});
  put_at<float>(header, 76, {-1});
  put_at<std::int16_t>(header, 252, {1, 0});
  // A third of a turn about the diagonal takes x to y, y to z and z to x.
  put_at<float>(header, 256, {0.5F, 0.5F, 0.5F, 5, 6, 7});
  const auto dataset = open_dataset_files(scratch.write("a.nii", header + std::string(48, '\0')));
  CHECK(std::get<UniformGrid>(dataset->geometry(0)->shape) ==
        UniformGrid{{3, 2, 2}, {5, 6, 7}, {{{0, 2, 0}, {0, 0, 1}, {-3, 0, 0}}}});
}

TEST_CASE("a fourth axis is time, and stored values are converted") {
  const Scratch scratch;
  const auto nifti = open_dataset_files(scratch.write(
      "a.nii", nifti_header({5, 1, 1, 1, 2, 3}, 2) + bytes_of_values<float>({NAN, 1, 2, 3, 4, 5})));
  CHECK(nifti->times() == Numbers{0, 0.5});
  CHECK(std::isnan(values_named(*nifti, "", 3)[0]));
  CHECK(values_named(*nifti, "", 3, 1) == Numbers{4, 8, 12});

  const std::string header =
      "NDims = 4\nDimSize = 2 1 1 2\nElementSpacing = 1 1 1 4\nElementType = MET_USHORT\n"
      "BinaryDataByteOrderMSB = True\nElementDataFile = a.raw\n";
  scratch.write("a.raw", "\1\1\1\2\1\3\1\4");
  const auto meta = open_dataset_files(scratch.write("a.mhd", header));
  CHECK(meta->times() == Numbers{0, 4});
  CHECK(values_named(*meta, "", 1, 1) == Numbers{259, 260});

  // A zlib stream of one stored block.
  scratch.write("a.raw", std::string("\x78\1\1\x08\0\xf7\xff\1\1\1\2\1\3\1\4\0\x3a\0\x0f", 19));
  const std::string packed = replaced(header, "ElementType", "CompressedData = True\nElementType");
  CHECK(values_named(*open_dataset_files(scratch.write("a.mhd", packed)), "", 1, 1) ==
        Numbers{259, 260});
}

TEST_CASE("a raw file takes its sizes from its name") {
  const Scratch scratch;
  const std::string values = bytes_of_values<std::int16_t>({1, -2, 3, 4, 5, 600});
  const auto dataset = open_dataset_files(scratch.write("my_scan_3x2x1_int16.raw", values));
  CHECK(dataset->geometry(0)->point(5) == Vec3{2, 1, 0});
  CHECK(values_named(*dataset, "", 1) == Numbers{1, -2, 3, 4, 5, 600});
  check_mentions(refusal_of(scratch.write("3x2x2_int16.raw", values)), "call for 24 bytes");
  for (const char* name : {"a.raw", "a_3x2_int16.raw", "a_3x2x1x1_int16.raw", "a_3x2x1_word.raw"}) {
    check_mentions(refusal_of(scratch.write(name, values)), "at the end of its name");
  }
}

}  // namespace codims::testing
