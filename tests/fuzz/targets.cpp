#include "tests/fuzz/targets.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <sstream>

#include "apps/rendering/vis_spec.hpp"
#include "optimizer/plan_codec.hpp"
#include "tests/fuzz/messages.hpp"
#include "wrappers/exnode/exnode.hpp"
#include "wrappers/exnode/exnode_file.hpp"

namespace codims::testing {
namespace {

using Texts = std::vector<std::string>;

struct Bench {
  Scratch files;
  Session session{1, {}, ""};  // with no home, where each query would be recorded

  const Registry& registry() { return session.control().registry(); }
  void describe(std::string_view name, std::string_view bytes) {
    session.run(fmt::format("SELECT * FROM info('{}')", files.write(name, bytes)));
  }
};

Texts files_in(const std::string& folder, std::string_view ending) {
  std::map<std::string, std::string> by_name;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path(folder))) {
    if (entry.path().string().ends_with(ending)) by_name[entry.path()] = read_file(entry.path());
  }
  Texts texts;
  for (auto& [name, text] : by_name) texts.push_back(std::move(text));
  return texts;
}

Texts test_queries() {
  Texts queries;
  for (const std::string& file : files_in("tests/sql", ".test")) {
    std::istringstream lines(file);
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("query") && !line.starts_with("statement")) continue;
      std::string& query = queries.emplace_back();
      while (std::getline(lines, line) && !line.empty() && line != "----") query += line + "\n";
    }
  }
  return queries;
}

// With the tables that most of those queries name.
Scope scope_of_test_queries(Session& session) {
  session.run(
      "CREATE VIEW t (id, grp, n, r, s) AS VALUES (1, 'a', 10, 0.5, 'Ant'), (2, NULL, 3, 1.5, 'b');"
      "CREATE VIEW u (id, n, tag) AS VALUES (1, 10, 'p'), (3, NULL, 'r')");
  return session.control().scope();
}

Texts small_meshes() {
  Texts meshes = files_in("tests/wrappers/data", ".vtu");
  for (std::string& image : files_in("tests/wrappers/data", ".vti")) meshes.push_back(image);
  const auto array = [](std::string_view attributes, std::string_view values) {
    return fmt::format("<DataArray format='ascii' {}>{}</DataArray>", attributes, values);
  };
  const auto add = [&](std::string_view type, std::string_view size, const std::string& piece) {
    meshes.push_back(fmt::format(
        "<VTKFile type='{0}'><{0} WholeExtent='0 1 0 1 0 0'><Piece {1}><PointData>{2}</PointData>"
        "{3}</Piece></{0}></VTKFile>",
        type, size, array("type='UInt8' Name='a'", "1 2 3 4"), piece));
  };
  const std::string points =
      "<Points>" + array("type='Float32' NumberOfComponents='3'", "0 0 0 1 0 0 0 1 0 1 1 0") +
      "</Points>";
  const std::string axis = array("type='Float64'", "0 1");
  add("StructuredGrid", "Extent='0 1 0 1 0 0'", points);
  add("RectilinearGrid", "Extent='0 1 0 1 0 0'",
      "<Coordinates>" + axis + axis + array("type='Float64'", "0") + "</Coordinates>");
  add("PolyData", "NumberOfPoints='4' NumberOfPolys='1'",
      points + "<Polys>" + array("type='Int32' Name='connectivity'", "0 1 3 2") +
          array("type='Int32' Name='offsets'", "4") + "</Polys>");
  return meshes;
}

Texts small_arrays() {
  const auto npy = [](const std::string& header, std::size_t data_size) {
    return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header +
           std::string(data_size, '\1');
  };
  return {npy("{'descr': '<f4', 'fortran_order': True, 'shape': (2, 3), }\n", 24),
          npy("{'descr': [('x', '>f8'), ('p', '<i2', (3,)), ('s', '|S2')], "
              "'fortran_order': False, 'shape': (2,), }\n",
              32)};
}

Texts small_surfaces() {
  std::string binary(84 + 50, '\0');
  binary[80] = 1;
  binary[84 + 27] = binary[84 + 43] = 0x40;
  return {binary,
          "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\n"
          "endloop\nendfacet\nendsolid a\n"};
}

Texts small_volumes() {
  // Two by two by two bytes, placed by a quaternion.
  std::string nifti(360, '\0');
  nifti.replace(0, 2, "\x5c\1").replace(344, 3, "n+1");
  nifti[40] = 3;
  nifti[42] = nifti[44] = nifti[46] = nifti[70] = nifti[252] = 2;
  return {
      nifti,
      "NRRD0004\ntype: short\ndimension: 3\nsizes: 2 2 1\nspace: RAS\nspace directions: (1,0,0) "
      "(0,2,0) (0,0,3)\nendian: big\nencoding: raw\n\n12345678",
      "NDims = 4\nDimSize = 2 1 2 2\nElementSpacing = 1 2 3 4\nElementType = MET_UCHAR\n"
      "HeaderSize = -1\nElementDataFile = LOCAL\n12345678"};
}

Texts test_plans() {
  Texts plans;
  Session session(1, [&](Registry& registry) {
    registry.add(
        Rewrite{"keep", [&](Plan& node, Planner&) { plans.push_back(encode_plan(node)); }});
  });
  session.run(
      "WITH t(k, v) AS (VALUES (1, 'a'), (2, NULL)) "
      "SELECT k, count(DISTINCT v), max(vec3(k, 0.5, -1).y), CASE WHEN k > 1 THEN true END "
      "FROM t LEFT JOIN range(2) r ON r.i = k WHERE k IN (SELECT i FROM range(5)) "
      "GROUP BY k ORDER BY k DESC LIMIT 5");
  return plans;
}

}  // namespace

std::map<std::string, FuzzTarget> fuzz_targets() {
  const auto bench = std::make_shared<Bench>();
  std::map<std::string, FuzzTarget> targets;
  const auto add = [&](const std::string& name, const std::string& source, Texts seeds, auto read) {
    const auto reads = [bench, read](std::string_view input) {
      try {
        read(*bench, input);
        return true;
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::internal) throw;
        return false;
      }
    };
    targets[name] = {source, std::move(seeds), reads};
  };

  // Queries are planned and not run, since a good one may take for ever or write a file.
  const Scope scope = scope_of_test_queries(bench->session);
  add("sql", "parser", test_queries(), [scope](Bench& own, std::string_view text) {
    own.session.control().scope() = scope;
    own.session.control().run(text, {.explain = true});
  });
  Texts views = files_in("tests/rendering", ".xml");
  for (std::string& view : files_in("tests/formats", ".xml")) views.push_back(view);
  add("visspec", "apps/rendering", views,
      [](Bench&, std::string_view text) { VisSpec::parse(text, "view.xml"); });
  // Only the text is read, so no address in it is ever called.
  add("exnode", "wrappers/exnode", files_in("tests/formats", ".xnd"),
      [](Bench& own, std::string_view text) {
        exnode::read_exnode(own.files.write("a.xnd", text));
      });
  add("vtk", "wrappers/vtk", small_meshes(), [](Bench& own, std::string_view text) {
    own.describe(text.find("<ImageData") == std::string_view::npos ? "a.vtu" : "a.vti", text);
  });
  add("volume", "wrappers/nrrd wrappers/volumes", small_volumes(),
      [](Bench& own, std::string_view text) {
        const char* name = text.starts_with("NRRD")    ? "a.nrrd"
                           : text.starts_with("NDims") ? "a.mha"
                                                       : "a.nii";
        own.describe(name, text);
      });
  add("stl", "wrappers/surfaces", small_surfaces(),
      [](Bench& own, std::string_view bytes) { own.describe("a.stl", bytes); });
  add("npy", "wrappers/npy", small_arrays(), [](Bench& own, std::string_view bytes) {
    own.session.run(fmt::format("SELECT * FROM '{}'", own.files.write("a.npy", bytes)));
  });
  add("table", "wrappers/csv",
      {"part_id,x,y,z\n1,0.5,2e-3,-1\n2,1,2,3\n", "Seeds\r\n\r\n\"X\";\"Y\";\"Z\"\r\n0,5;1,5;2\r\n",
       "# x y z\n1.0 2.0 3.0\n4 5 6\n", "\xEF\xBB\xBFx\ty\tz\tnote\n1\t2\t3\t\"a\"\"\nb\"\n"},
      [](Bench& own, std::string_view text) {
        own.session.run(fmt::format("SELECT * FROM '{0}'; SELECT * FROM particles('{0}')",
                                    own.files.write("a.csv", text)));
      });
  add("plan", "", test_plans(),
      [](Bench& own, std::string_view bytes) { decode_plan(bytes, own.registry()); });

  const std::vector<MessageKind> kinds = message_kinds(bench->session);
  Texts messages;
  for (const MessageKind& kind : kinds) {
    messages.push_back(static_cast<char>(messages.size()) + kind.example);
  }
  add("wire", "", messages, [kinds](Bench&, std::string_view bytes) {
    if (bytes.empty()) return;
    kinds[static_cast<std::uint8_t>(bytes[0]) % kinds.size()].read(bytes.substr(1));
  });
  return targets;
}

}  // namespace codims::testing
