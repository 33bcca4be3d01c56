#include <doctest/doctest.h>
#include <fmt/core.h>

#include <filesystem>

#include "tests/exnode/fixtures.hpp"

namespace codims::testing {
namespace {

// The file works where it lies, so only its coming from an exNode can be what stops it.
std::string refusal_from_exnode(const std::string& name, const std::string& text) {
  const User user;
  user.ok({"info", user.folder.write(name, text)});
  user.ok({"upload", name, "--as-files", "-o", "sent.xnd"});
  return user.fails({"query", "SELECT * FROM 'sent.xnd'"});
}

}  // namespace

TEST_CASE("a file in an exNode cannot have a local file read") {
  const Scratch local;
  const std::string bytes = local.write("private.bin", "12345678");
  const std::string volume = local.write("private.nrrd", nrrd_text("uchar", {2, 2, 2}, "12345678"));
  const std::string image = local.write(
      "private.vti",
      R"(<VTKFile type="ImageData"><ImageData WholeExtent="0 1 0 0 0 0"><Piece Extent="0 1 0 0 0 0">
      <PointData><DataArray Name="p" type="Int32" format="ascii">1 2</DataArray></PointData>
      </Piece></ImageData></VTKFile>)");
  const std::string nrrd = "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\n";
  const std::map<std::string, std::string> files{
      {"a.nhdr", fmt::format("{}data file: {}\n", nrrd, bytes)},
      {"a.nrrd", fmt::format("{}data file: LIST 3\n{}\n", nrrd, bytes)},
      {"a.mha", fmt::format("NDims = 3\nDimSize = 2 2 2\nElementType = MET_UCHAR\n"
                            "ElementDataFile = {}\n",
                            bytes)},
      {"a.series", fmt::format(R"({{"files": [{{"name": "{}", "time": 0}}]}})", volume)},
      {"a.pvd", fmt::format(R"(<VTKFile type="Collection"><Collection>
                            <DataSet timestep="0" file="{}"/></Collection></VTKFile>)",
                            image)},
      {"a.vtm", fmt::format(R"(<VTKFile type="vtkMultiBlockDataSet"><vtkMultiBlockDataSet>
                            <DataSet index="0" file="{}"/></vtkMultiBlockDataSet></VTKFile>)",
                            image)}};
  for (const auto& file : files) {
    CAPTURE(file.first);
    CHECK(mentions(refusal_from_exnode(file.first, file.second), "may not name another"));
  }
}

#ifdef CODIMS_HAS_IMPORTER
TEST_CASE("VTK's readers get a file in an exNode, and no other" * doctest::test_suite("slow")) {
  const User user;
  const std::string mesh = source_path("tests/importer/data/tetrahedron.exo");
  user.ok({"upload", mesh, "-o", "mesh.xnd"});
  CHECK(user.ok({"query", "SELECT * FROM 'mesh.xnd'"}) ==
        user.ok({"query", "SELECT * FROM points($mesh)", "-p", "mesh=" + mesh}));

  const std::string geometry =
      user.folder.write("private.geo",
                        "a\nb\nnode id off\nelement id off\npart\n1\nplate\ncoordinates\n3\n"
                        "0\n1\n0\n0\n0\n1\n0\n0\n0\ntria3\n1\n1 2 3\n");
  std::string upward;
  for (int level = 0; level < 20; ++level) upward += "../";
  refusal_from_exnode("a.case", fmt::format("FORMAT\ntype: ensight gold\nGEOMETRY\nmodel: {}{}\n",
                                            upward, geometry));
}
#endif

TEST_CASE("an upload over an exNode that others may read is private all the same") {
  namespace fs = std::filesystem;
  const User user;
  user.folder.write("a.bin", "bytes");
  user.ok({"upload", "a.bin", "-o", "a.xnd"});
  fs::permissions(user.folder.path("a.xnd"), fs::perms{0644});
  user.ok({"upload", "a.bin", "-o", "a.xnd"});
  CHECK(fs::status(user.folder.path("a.xnd")).permissions() == fs::perms{0600});
  CHECK(fs::status(user.folder.path("a.1.xnd")).permissions() == fs::perms{0644});
}

}  // namespace codims::testing
