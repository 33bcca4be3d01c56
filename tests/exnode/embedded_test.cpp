#include <doctest/doctest.h>
#include <fmt/core.h>

#include <codims/stored_task.hpp>
#include <filesystem>

#include "tests/exnode/fixtures.hpp"
#include "tests/support/session.hpp"

namespace codims::testing {
namespace {

std::string numbers(std::size_t count, std::size_t seed) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += fmt::format("{} ", (i * i + seed * i) % 23 / 7.0);
  return text;
}

std::string data_array(std::string_view name, std::string_view type, std::size_t components,
                       std::string_view values) {
  return fmt::format(
      R"(<DataArray Name="{}" type="{}" NumberOfComponents="{}" format="ascii">{}</DataArray>)",
      name, type, components, values);
}

// 7 x 6 points in each layer, with a scalar and a vector on points and a scalar on cells.
std::string image_text(std::size_t layers) {
  return fmt::format(
      R"(<VTKFile type="ImageData"><ImageData WholeExtent="0 6 0 5 0 {0}" Origin="1 2 3"
      Spacing="0.1 0.3 0.7"><Piece Extent="0 6 0 5 0 {0}"><PointData Scalars="p">{1}{2}</PointData>
      <CellData>{3}</CellData></Piece></ImageData></VTKFile>)",
      layers - 1, data_array("p", "Float64", 1, numbers(42 * layers, 1)),
      data_array("U", "Float32", 3, numbers(126 * layers, 2)),
      data_array("c", "Float32", 1, numbers(30 * std::max<std::size_t>(layers - 1, 1), 3)));
}

std::string tetrahedra_text(std::size_t seed) {
  return fmt::format(
      R"(<VTKFile type="UnstructuredGrid"><UnstructuredGrid><Piece NumberOfPoints="5"
      NumberOfCells="2"><Points>{}</Points><Cells>{}{}{}</Cells><PointData>{}</PointData></Piece>
      </UnstructuredGrid></VTKFile>)",
      data_array("P", "Float64", 3, "0 0 0 9 0 0 0 9 0 0 0 9 9 9 9"),
      data_array("connectivity", "Int64", 1, "0 1 2 3 1 2 3 4"),
      data_array("offsets", "Int64", 1, "4 8"), data_array("types", "UInt8", 1, "10 10"),
      data_array("U", "Float32", 3, numbers(15, seed)));
}

std::string rows_of(const User& user, const std::string& query) {
  return user.ok({"query", query});
}

std::string picture_of(const User& user, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "render");
  arguments.insert(arguments.end(), {"-o", "picture.png"});
  user.ok(arguments);
  return user.read("picture.png");
}

void write_view(const User& user, std::string_view raycasting = "") {
  user.folder.write("view.xml", fmt::format(R"(<visSpec><viewing_parameters><viewport_transform
      width="48" height="40"/></viewing_parameters>{}</visSpec>)",
                                            raycasting));
}

TEST_CASE("a volume comes back in every format, and looks as it did") {
  const User user;
  const std::string values = ball_values({21, 18, 25});
  user.folder.write("a.nrrd", nrrd_text("float", {21, 18, 25}, values));
  write_view(user);
  user.ok({"upload", "a.nrrd", "--blocks", "13", "-o", "a.xnd.gz"});
  CHECK(user.read("a.xnd.gz").starts_with("\x1f\x8b"));
  const std::string info = user.ok({"info", "a.nrrd"});
  const std::string points = rows_of(user, "SELECT * FROM 'a.nrrd'");
  for (const std::string copy : {"a.xnd.gz", "b.nhdr", "b.nrrd", "b.vti", "b.pvd"}) {
    if (copy[0] == 'b') user.ok({"download", "a.xnd.gz", "-o", copy});
    CHECK(user.ok({"info", copy}) == info);
    CHECK((rows_of(user, "SELECT * FROM '" + copy + "'") == points));
  }
  CHECK((user.read("b.raw") == values));
  CHECK((user.ok({"download", "a.xnd.gz", "-o", "-"}) == values));
  CHECK((picture_of(user, {"a.xnd.gz", "view.xml"}) ==
         picture_of(user, {"a.nrrd", "view.xml", "--blocks", "13"})));
  CHECK((picture_of(user, {"a.xnd.gz", "view.xml", "--blocks", "1"}) ==
         picture_of(user, {"a.nrrd", "view.xml"})));
  CHECK(mentions(user.fails({"download", "a.xnd.gz", "-o", "b.csv"}, 2), ".nhdr"));
}

TEST_CASE("every field of an image is kept, also of a single slice") {
  for (const std::size_t layers : {1, 5}) {
    const User user;
    user.folder.write("a.vti", image_text(layers));
    write_view(user);
    user.ok({"upload", "a.vti", "--blocks", "6", "-o", "a.xnd"});
    user.ok({"download", "a.xnd", "-o", "b.vti"});
    CHECK(user.ok({"info", "b.vti"}) == user.ok({"info", "a.vti"}));
    CHECK(rows_of(user, "SELECT * FROM 'a.xnd'") == rows_of(user, "SELECT * FROM 'a.vti'"));
    for (const char* field : {"p", "U", "c"}) {
      CHECK(rows_of(user, fmt::format("SELECT * FROM blocks('a.xnd', '{}')", field)) ==
            rows_of(user, fmt::format("SELECT * FROM blocks('a.vti', '{}', 6)", field)));
      CHECK((picture_of(user, {"a.xnd", "view.xml", "--field", field}) ==
             picture_of(user, {"b.vti", "view.xml", "--field", field, "--blocks", "6"})));
    }
    CHECK(mentions(user.fails({"download", "a.xnd", "-o", "b.nhdr"}, 2), "3 fields"));
  }
}

TEST_CASE("values at any offset in their file, and a lone voxel, give the local picture") {
  const User user;
  write_view(user);
  std::string values(4 * 90 * 80 * 70, 0);
  values[values.size() / 2 + 4 * 1234 + 3] = 0x40;
  const std::string text = nrrd_text("float", {90, 80, 70}, values);
  for (const char* comment : {"#\n", "#a\n"}) {
    user.folder.write("a.nrrd", "NRRD0004\n" + std::string(comment) + text.substr(9));
    user.ok({"upload", "a.nrrd", "-o", "a.xnd"});
    CHECK(user.exnode("a.xnd").fields[0].summary.value().quantiles.back() == 2);
    CHECK((user.ok({"download", "a.xnd", "-o", "-"}) == values));
  }
  CHECK((picture_of(user, {"a.xnd", "view.xml"}) == picture_of(user, {"a.nrrd", "view.xml"})));
}

TEST_CASE("only a volume is cut into blocks, whatever else has its extension") {
  const User user;
  const std::string legacy = "# vtk DataFile Version 3.0\na\nASCII\nDATASET ";
  user.folder.write("mesh.vtk", legacy + "POLYDATA\nPOINTS 1 float\n1 2 3\n");
  user.folder.write("paths.vtp", "any bytes");
  user.folder.write("photo.raw", "12345678");
  user.folder.write("a_2x2x2_uint8.raw", "12345678");
  for (const std::string name : {"mesh.vtk", "paths.vtp", "photo.raw", "a_2x2x2_uint8.raw"}) {
    user.ok({"upload", name, "-o", name + ".xnd"});
    CHECK(user.exnode(name + ".xnd").holds_files() == (name[0] != 'a'));
    CHECK(user.ok({"download", name + ".xnd", "-o", "-"}) == user.read(name));
  }
}

TEST_CASE("a pattern is a series in natural order") {
  const User user;
  std::string all;
  for (const unsigned step : {1, 2, 10}) {
    all += random_bytes(2 * 5 * 6 * 7, step);
    user.folder.write(fmt::format("step_{}.nrrd", step),
                      nrrd_text("short", {5, 6, 7}, random_bytes(2 * 5 * 6 * 7, step)));
  }
  user.ok({"upload", "step_*.nrrd", "--blocks", "4", "-o", "a.xnd"});
  CHECK(rows_of(user, "SELECT time, count(*) AS n FROM blocks('a.xnd') GROUP BY time") ==
        "time,n\n0.0,4\n1.0,4\n2.0,4\n");
  user.ok({"download", "a.xnd", "-o", "b.nhdr"});
  CHECK((user.read("b.raw") == all));
  CHECK(user.ok({"info", "b.nhdr"}) == user.ok({"info", "a.xnd"}));
  user.ok({"download", "a.xnd", "-o", "c{frame:02}.nhdr"});
  CHECK((user.read("c02.raw") == random_bytes(2 * 5 * 6 * 7, 10)));
  CHECK(mentions(user.fails({"download", "a.xnd", "-o", "b.vti"}, 2), "3 snapshots"));

  user.folder.write("step_11.nrrd", nrrd_text("uchar", {2, 2, 2}, "12345678"));
  CHECK(mentions(user.fails({"upload", "step_*.nrrd", "-o", "b.xnd"}), "step_11.nrrd"));
  CHECK(mentions(user.fails({"upload", "none_*.nrrd", "-o", "b.xnd"}), "no file matches"));
}

TEST_CASE("a block that is ruled out is never fetched") {
  const User user;
  user.folder.write("a.nrrd", nrrd_text("float", {24, 24, 24}, ball_values({24, 24, 24}, 0.3)));
  write_view(user, R"(<raycasting><interval_range from="0.5" to="2" opacity="0.5"/></raycasting>)");
  user.ok({"upload", "a.nrrd", "--blocks", "27", "-o", "a.xnd"});
  const exnode::ExNode node = user.exnode("a.xnd");
  const auto files = block_files(user.home.path());
  std::size_t kept = 0;
  for (const exnode::Piece& piece : node.pieces) {
    if (node.parts[piece.part].range.high >= 0.5) {
      ++kept;
      continue;
    }
    const auto [first, end] = files.equal_range(piece.hash);
    for (auto file = first; file != end; ++file) std::filesystem::remove(file->second);
  }
  REQUIRE((kept > 0 && kept < 10));
  CHECK((picture_of(user, {"a.xnd", "view.xml"}) ==
         picture_of(user, {"a.nrrd", "view.xml", "--blocks", "27"})));
  CHECK(user.ok({"info", "a.xnd"}) == user.ok({"info", "a.nrrd"}));
  const std::string triangles = "SELECT sum(triangle_count(isosurface(block, 0.6))) FROM ";
  CHECK(rows_of(user, triangles + "blocks('a.xnd')") ==
        rows_of(user, triangles + "blocks('a.nrrd')"));
  user.ok({"query", "SELECT raycast(block, visspec()) FROM blocks('a.xnd') WHERE max_value > 0.9"});

  const std::string error = user.fails({"download", "a.xnd", "-o", "b.nhdr"});
  CHECK(mentions(error, "of \"value\" at time 0"));
  CHECK(mentions(error, user.home.path("depot")));
  CHECK((!user.exists("b.nhdr") && !user.exists("b.raw")));
  CHECK(mentions(user.fails({"verify", "a.xnd"}), fmt::format("{} with none", 27 - kept)));

  // A scheduler learns from each task which blocks it needs.
  std::vector<StoredReads> reads;
  Session session(1, [&](Registry& registry) {
    TableProgram spy = *registry.table_named("blocks");
    spy.name = "spied_blocks";
    spy.open = [&, open = spy.open](const Plan& plan, std::vector<SplitPtr> inputs,
                                    Runtime& runtime) {
      return wrap_tasks(open(plan, std::move(inputs), runtime), [&](OperatorPtr task) {
        reads.push_back(dynamic_cast<const StoredTask&>(*task).stored_reads());
        return task;
      });
    };
    registry.add(spy);
  });
  session.run(fmt::format("SELECT block FROM spied_blocks('{}') WHERE max_value >= 0.5",
                          user.folder.path("a.xnd")));
  REQUIRE(reads.size() == kept);
  CHECK(reads[0].set.token == node.access.token);
  CHECK(reads[0].cost > 0);
  CHECK(files.contains(reads[0].blocks.at(0).hash));
}

TEST_CASE("a flow stores its mesh once, and gives the same paths") {
  const User user;
  std::string entries;
  for (std::size_t step = 0; step < 3; ++step) {
    user.folder.write(fmt::format("f{}.vtu", step), tetrahedra_text(step));
    entries += fmt::format(R"(<DataSet timestep="{}" file="f{}.vtu"/>)", step, step);
  }
  user.folder.write(
      "f.pvd", "<VTKFile type=\"Collection\"><Collection>" + entries + "</Collection></VTKFile>");
  user.folder.write("seeds.csv", "x,y,z\n1,1,1\n2,3,1\n");
  user.ok({"upload", "seeds.csv", "-o", "seeds.xnd"});
  const auto paths = [&](const char* flow, const char* seeds) {
    return user.ok({"trace", flow, "--seeds", seeds, "--dt", "0.1", "--steps", "15"});
  };
  const std::string expected = paths("f.pvd", "seeds.csv");
  for (const char* source : {"f.pvd", "f?.vtu"}) {
    user.ok({"upload", source, "-o", "f.xnd"});
    CHECK(user.exnode("f.xnd").pieces.size() == 4 + 3);
    CHECK(paths("f.xnd", "seeds.xnd") == expected);
  }
  user.ok({"download", "f.xnd", "-o", "g.pvd"});
  CHECK(paths("g.pvd", "seeds.csv") == expected);

  user.ok({"upload", "f1.vtu", "-o", "one.xnd"});
  CHECK(paths("one.xnd", "seeds.xnd") == paths("f1.vtu", "seeds.csv"));
  CHECK(user.ok({"download", "one.xnd", "-o", "-"}) == user.read("f1.vtu"));
}

TEST_CASE("a table in an exNode is read as the table") {
  const User user;
  user.folder.write("t.csv", "a;b\n1;x\n2;y\n");
  user.ok({"query", "SELECT * FROM 't.csv'", "-o", "t.sqlite"});
  for (const std::string table : {"t.csv", "t.sqlite"}) {
    user.ok({"upload", table, "-o", "t.xnd"});
    CHECK(rows_of(user, "SELECT b FROM 't.xnd' WHERE a = 2") == "b\ny\n");
    CHECK(user.ok({"info", "t.xnd"}) == user.ok({"info", table}));
    CHECK(user.ok({"download", "t.xnd", "-o", "-"}) == user.read(table));
  }
  user.folder.write("t.sqlite-journal", "the pages that a write has replaced");
  CHECK(mentions(user.fails({"upload", "t.sqlite", "-o", "u.xnd"}), "-journal"));
  user.folder.write("t.sqlite-wal", "rows that are not yet in the database");
  CHECK(mentions(user.fails({"upload", "t.sqlite", "-o", "u.xnd"}), "-wal"));
  // The second upload set the first exNode aside.
  CHECK(rows_of(user, "SELECT a FROM read_csv('t.1.xnd', as_text => 'a') LIMIT 1") == "a\n1\n");
}

TEST_CASE("files come back byte for byte, and only into a new folder") {
  const User user;
  const std::string large = random_bytes(usual_block_bytes + 5, 1);
  user.folder.write("large.bin", large);
  user.folder.write("empty &.bin", "");
  user.ok({"upload", "*.bin", "-o", "a.xnd"});
  CHECK(mentions(user.ok({"info", "a.xnd"}), "file large.bin,4194309 bytes"));
  user.ok({"download", "a.xnd", "-o", "out/"});
  CHECK((user.read("out/large.bin") == large));
  CHECK(user.read("out/empty &.bin").empty());
  CHECK(mentions(user.fails({"download", "a.xnd", "-o", "."}, 2), "not a new or empty folder"));
  CHECK(mentions(user.fails({"download", "a.xnd", "-o", "a.xnd"}, 2), "the exNode itself"));
  CHECK(mentions(user.fails({"query", "SELECT * FROM 'a.xnd'"}), "codims download"));
}

TEST_CASE("removing a data set spares another with equal blocks") {
  const User user;
  user.folder.write("a.bin", "the same bytes");
  user.ok({"upload", "a.bin", "-o", "a.xnd"});
  user.ok({"upload", "a.bin", "-o", "b.xnd"});
  user.ok({"rm", "a.xnd"});
  user.fails({"download", "a.xnd", "-o", "-"});
  user.ok({"verify", "b.xnd"});
  CHECK(user.ok({"download", "b.xnd", "-o", "-"}) == "the same bytes");
  user.ok({"rm", "b.xnd"});
  CHECK(block_files(user.home.path()).empty());
}

TEST_CASE("a raw file of unknown shape, and a surface, keep their bytes") {
  const User user;
  const std::string triangle =
      "solid t\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\n"
      "endloop\nendfacet\nendsolid t\n";
  for (const std::string name : {"scan.raw", "part.stl"}) {
    user.folder.write(name, triangle);
    CHECK(mentions(user.run({"upload", name, "-o", name + ".xnd"}).err, "only this machine"));
    CHECK(user.ok({"download", name + ".xnd", "-o", "-"}) == triangle);
  }
  CHECK(user.ok({"info", "part.stl.xnd"}) == user.ok({"info", "part.stl"}));

  user.folder.write("cube_2x2x2_uint8.raw", "12345678");
  user.ok({"upload", "cube_2x2x2_uint8.raw", "-o", "cube.xnd"});
  CHECK(user.exnode("cube.xnd").holds_volume());
}

TEST_CASE("an exNode keeps boundary patches") {
  const User user;
  const auto write_cell = [&](std::string_view name, std::string_view corners, int count,
                              int type) {
    user.folder.write(name, fmt::format(R"(<VTKFile type="UnstructuredGrid"><UnstructuredGrid>
<Piece NumberOfPoints="4" NumberOfCells="1"><Points>
<DataArray type="Float32" NumberOfComponents="3" format="ascii">0 0 0 1 0 0 0 1 0 0 0 1</DataArray>
</Points><Cells><DataArray type="Int32" Name="connectivity" format="ascii">{}</DataArray>
<DataArray type="Int32" Name="offsets" format="ascii">{}</DataArray>
<DataArray type="UInt8" Name="types" format="ascii">{}</DataArray>
</Cells></Piece></UnstructuredGrid></VTKFile>)",
                                        corners, count, type));
  };
  write_cell("fluid.vtu", "0 1 2 3", 4, 10);
  write_cell("inlet.vtu", "0 1 2", 3, 5);
  user.folder.write("case.vtm", R"(<VTKFile type="vtkMultiBlockDataSet"><vtkMultiBlockDataSet>
<DataSet index="0" name="fluid" file="fluid.vtu"/><DataSet index="1" name="inlet" file="inlet.vtu"/>
</vtkMultiBlockDataSet></VTKFile>)");
  const Finished upload = user.run({"upload", "case.vtm", "-o", "case.xnd"});
  CHECK(upload.status == 0);
  const Finished info = user.run({"info", "case.xnd"});
  CHECK_MESSAGE(mentions(info.out, "inlet"), info.out, info.err);
}

TEST_CASE("a new exNode is private, and a repair keeps the mode that its owner gave it") {
  namespace fs = std::filesystem;
  const User user;
  user.folder.write("a.bin", "bytes");
  user.ok({"upload", "a.bin", "-o", "a.xnd"});
  const std::string path = user.folder.path("a.xnd");
  CHECK(fs::status(path).permissions() == fs::perms{0600});
  fs::permissions(path, fs::perms{0640});
  user.ok({"repair", "a.xnd"});
  CHECK(fs::status(path).permissions() == fs::perms{0640});
}

TEST_CASE("an upload through a link keeps the exNode that the link led to") {
  const User user;
  user.folder.write("a.bin", "first");
  user.ok({"upload", "a.bin", "-o", "a.xnd"});
  std::filesystem::create_symlink("a.xnd", user.folder.path("latest.xnd"));
  user.folder.write("a.bin", "second");
  user.ok({"upload", "a.bin", "-o", "latest.xnd"});
  CHECK(user.ok({"download", "latest.xnd", "-o", "-"}) == "second");
  CHECK(user.ok({"download", "a.1.xnd", "-o", "-"}) == "first");
}

TEST_CASE("a wrong upload is refused before anything is stored") {
  const User user;
  user.folder.write("a.bin", "bytes");
  CHECK(mentions(user.fails({"upload", "a.bin", "--replicas", "2", "-o", "a.xnd"}),
                 "2 replicas on 1 depot"));
  user.fails({"upload", "a.bin", "--replicas", "0", "-o", "a.xnd"}, 2);
  user.fails({"upload", "a.bin", "--blocks", "-1", "-o", "a.xnd"}, 2);
  user.fails({"upload", "a.bin", "-o", "a.bin"}, 2);
  CHECK(mentions(user.fails({"upload", "b.bin", "-o", "a.xnd"}), "b.bin"));
  CHECK(mentions(user.fails({"upload", ".", "-o", "a.xnd"}), "pattern"));
  CHECK(mentions(user.fails({"upload", "a.bin", "-o", "no/a.xnd"}), "no/a.xnd"));
  CHECK(!user.exists("a.xnd"));
  CHECK(block_files(user.home.path()).empty());
}

}  // namespace
}  // namespace codims::testing
