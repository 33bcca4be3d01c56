#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <numeric>
#include <sstream>

#include "tests/importer/support.hpp"
#include "wrappers/boundary_bytes.hpp"
#include "wrappers/mesh_arrays.hpp"
#include "wrappers/reading.hpp"

namespace codims::testing {
namespace {

double fingerprint(const Numbers& values) {
  double sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) sum += std::abs(values[i]) * (1 + i % 97);
  return sum;
}

// As data/fingerprints.py takes them.
std::map<std::string, double> sums_of(const Dataset& dataset, std::size_t snapshot) {
  const auto geometry = dataset.geometry(snapshot);
  const auto sum_of_points = [&](const Numbers& indices) {
    Numbers coordinates;
    for (const double index : indices) {
      const Vec3 point = geometry->point(static_cast<std::size_t>(index));
      coordinates.insert(coordinates.end(), {point.x, point.y, point.z});
    }
    return fingerprint(coordinates);
  };
  Numbers all(geometry->point_count());
  std::iota(all.begin(), all.end(), 0);
  std::map<std::string, double> sums = {{"points", sum_of_points(all)}};
  if (const auto* mesh = std::get_if<Mesh>(&geometry->shape)) {
    sums["corners"] = sum_of_points(numbers_in(mesh->cell_points.items));
  }
  for (const FieldInfo& field : dataset.fields()) {
    const char* place = field.location == FieldInfo::Location::points ? "point:" : "cell:";
    sums[place + field.name] = fingerprint(numbers_in(dataset.read(field, snapshot)));
  }
  return sums;
}

// All that a query could see of the data set.
std::string content_of(const std::string& path) {
  const auto dataset = open_dataset_files(path);
  const auto* boundary = dynamic_cast<const Boundary*>(dataset.get());
  std::string all = bytes_of_values(dataset->times());
  for (std::size_t snapshot = 0; snapshot < dataset->times().size(); ++snapshot) {
    const auto geometry = dataset->geometry(snapshot);
    all += bytes_of_values(std::vector{geometry->bounds()});
    if (const auto* mesh = std::get_if<Mesh>(&geometry->shape)) {
      for (const Array* array : mesh_arrays(*mesh)) all += bytes_of_array(*array);
    }
    for (const FieldInfo& field : dataset->fields())
      all += bytes_of_array(dataset->read(field, snapshot));
    if (boundary == nullptr) continue;
    all += encode_patches(*boundary, snapshot);
    all += encode_patch_values(*boundary, dataset->fields(), snapshot);
  }
  return all;
}

Numbers repeated(const Numbers& tuple, std::size_t count) {
  Numbers all;
  while (count-- > 0) all.insert(all.end(), tuple.begin(), tuple.end());
  return all;
}

}  // namespace

TEST_CASE("every shared flow holds what VTK 9.7 reads from it") {
  const auto folder = shared_data("flows");
  if (!folder) return;
  std::map<std::string, std::map<double, std::map<std::string, double>>> expected;
  std::istringstream lines(read_file(source_path("tests/importer/data/fingerprints.txt")));
  double time = 0;
  for (std::string name, what; lines >> name >> time >> what;) lines >> expected[name][time][what];
  REQUIRE(expected.size() == 12);

  for (const auto& file : expected) {
    const auto dataset = open_dataset_files(*folder + '/' + file.first);
    CHECK(warnings_of(*dataset) ==
          (file.first != "cavity/case.foam"
               ? ""
               : dataset->path() + ": fields on faces are not read: phi\n"));
    REQUIRE(dataset->times().size() == file.second.size());
    std::size_t snapshot = 0;
    for (const auto& step : file.second) {
      CHECK(dataset->times()[snapshot] == step.first);
      CHECK(dataset->geometry(snapshot) == dataset->geometry(0));
      std::map<std::string, double> sums = sums_of(*dataset, snapshot++);
      CHECK(sums.size() == step.second.size());
      for (const auto& sum : step.second) {
        INFO(file.first, " ", step.first, " ", sum.first);
        CHECK(sums[sum.first] == doctest::Approx(sum.second).epsilon(1e-10).scale(1e-30));
      }
    }
  }
}

TEST_CASE("the shared flows name their patches") {
  const auto folder = shared_data("flows");
  if (!folder) return;
  const auto cavity = open_dataset_files(*folder + "/cavity/case.foam");
  CHECK(face_counts(*cavity) ==
        FaceCounts{{"movingWall", 20}, {"fixedWalls", 60}, {"frontAndBack", 800}});
  for (const double point : numbers_in(boundary_of(*cavity).patches(0)[0].faces.items)) {
    CHECK(cavity->geometry(0)->point(static_cast<std::size_t>(point)).y == double{0.1F});
  }
  for (const std::size_t snapshot : {0, 3}) {
    CHECK(patch_values(*cavity, cavity->choose_field("U", 3), snapshot) ==
          PatchValues{{"movingWall", repeated({1, 0, 0}, 20)}, {"fixedWalls", Numbers(180)}});
  }

  const auto step = open_dataset_files(*folder + "/pitzDaily/pitz_282.vtm");
  CHECK(face_counts(*step) ==
        FaceCounts{{"inlet", 30}, {"outlet", 57}, {"upperWall", 223}, {"lowerWall", 250}});
  CHECK(patch_values(*step, {"U", FieldInfo::Location::cells, ScalarType::float32, 3},
                     0)["inlet"] == repeated({10, 0, 0}, 30));
  CHECK(face_counts(*open_dataset_files(*folder + "/cylinder_Re35/cylinder_Re35.case")).size() ==
        5);
}

TEST_CASE("the shared volumes have the sums of their stored values") {
  const auto folder = shared_data("volumes");
  if (!folder) return;
  // The frog's is that of its whole stream, by Python's zlib. Its header understates the
  // CompressedDataSize, so VTK loses the last slices and finds 12244762.
  const std::map<std::string, double> sums = {{"ironProt.vtk", 4131089},
                                              {"HeadMRVolume.mhd", 3058332},
                                              {"frogtissue.mhd", 12279472},
                                              {"anatomical.nii", 284166082}};
  for (const auto& file : sums) {
    const auto dataset = open_dataset_files(*folder + '/' + file.first);
    const Array values = dataset->read(dataset->fields().at(0), 0);
    CHECK(visit_scalar(values.type, [&]<class T>(std::type_identity<T>) {
            return std::accumulate(values.values<T>().begin(), values.values<T>().end(), 0.0);
          }) == file.second);
  }
  CHECK(
      std::get<UniformGrid>(open_dataset_files(*folder + "/anatomical.nii")->geometry(0)->shape) ==
      UniformGrid{{33, 41, 25}, {32, -40, -16}, {{{-2, 0, 0}, {0, 2, 0}, {0, 0, 2}}}});
}

// A cut may also take only blanks or a comment, or a file that is never read.
TEST_CASE("every shared file, cut at several places, is refused by name or reads as before" *
          doctest::test_suite("slow")) {
  namespace fs = std::filesystem;
  const auto folder = shared_data("");
  if (!folder) return;
  const Scratch scratch;
  std::vector<std::string> names;
  for (const char* kind : {"flows", "volumes"}) {
    for (const auto& entry : fs::recursive_directory_iterator(*folder + '/' + kind)) {
      if (!entry.is_regular_file() || entry.path().extension() == ".csv") continue;
      names.push_back(entry.path().lexically_relative(*folder));
      scratch.write(names.back(), read_file(entry.path()));
    }
  }
  // By the start of their names, the files that belong to another.
  const std::map<std::string, std::string> opened_for = {
      {"flows/cavity/", "flows/cavity/case.foam"},
      {"flows/cylinder_Re35/", "flows/cylinder_Re35/cylinder_Re35.case"},
      {"flows/elbow/", "flows/elbow/elbow.vtm.series"},
      {"flows/multicomb/", "flows/multicomb/multicomb.vtm"},
      {"flows/pitzDaily/", "flows/pitzDaily/pitz_282.vtm"},
      {"volumes/HeadMRVolume.", "volumes/HeadMRVolume.mhd"},
      {"volumes/frogtissue.", "volumes/frogtissue.mhd"},
      {"volumes/headsq/", "volumes/headsq/quarter.nhdr"}};
  std::map<std::string, std::string> contents;
  std::size_t refused = 0;
  for (const std::string& name : names) {
    std::string opened = scratch.path(name);
    for (const auto& own : opened_for) {
      if (name.starts_with(own.first)) opened = scratch.path(own.second);
    }
    if (!contents.contains(opened)) contents[opened] = content_of(opened);
    const std::string whole = read_file(scratch.path(name));
    for (const std::size_t percent : {0, 30, 60, 98}) {
      INFO(name, " at ", percent);
      scratch.write(name, whole.substr(0, whole.size() * percent / 100));
      try {
        const bool as_before = content_of(opened) == contents[opened];
        CHECK(as_before);
      } catch (const Error& error) {
        ++refused;
        CHECK(error.kind() == ErrorKind::data);
        check_mentions(error.what(), scratch.path());
      }
    }
    scratch.write(name, whole);
  }
  CHECK(refused > 3 * names.size());
}

}  // namespace codims::testing
