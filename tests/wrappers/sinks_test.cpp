#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <map>
#include <random>

#include "tests/support/session.hpp"
#include "tests/wrappers/support.hpp"
#include "wrappers/polylines/run_sorter.hpp"
#include "wrappers/reading.hpp"
#include "wrappers/vtk/xml_document.hpp"

namespace codims::testing {
namespace {

std::string copy_to(const Scratch& scratch, std::string_view name, std::string_view query) {
  Session(3).run(fmt::format("COPY ({}) TO '{}'", query, scratch.path(name)));
  return scratch.path(name);
}

std::string written(std::string_view name, std::string_view query) {
  const Scratch scratch;
  return read_file(copy_to(scratch, name, query));
}

Numbers piece_array(const vtk::XmlDocument& file, const char* parent, const char* name) {
  const pugi::xml_node element =
      file.content().child("Piece").child(parent).find_child_by_attribute("Name", name);
  REQUIRE(element);
  return numbers_in(file.array(element).value().read_all());
}

constexpr std::string_view every_type =
    "SELECT 1 AS a, 0.1 AS a, vec3(1, 2, 3) AS point, NULL AS nothing, true AS b, "
    "'=1+\"2\"' AS \"=t\"";

}  // namespace

TEST_CASE("text formats") {
  CHECK(written("a.csv", every_type) ==
        "a,a_2,x,y,z,nothing,b,'=t\n1,0.1,1.0,2.0,3.0,,true,\"'=1+\"\"2\"\"\"\n");
  CHECK(written("a.TSV", "SELECT -1 AS n, '-1' AS t, vec3(0, 0, 0) AS v") ==
        "n\tt\tv_x\tv_y\tv_z\n-1\t'-1\t0.0\t0.0\t0.0\n");
  CHECK(written("a.csv", "SELECT 1 AS n WHERE false") == "n\n");
  CHECK(written("a.jsonl", every_type) ==
        R"({"a":1,"a_2":0.1,"point":[1.0,2.0,3.0],"nothing":null,"b":true,"=t":"=1+\"2\""})"
        "\n");
  CHECK(written("a.jsonl", "SELECT '\n\\' AS t, CAST('nan' AS REAL) AS r") ==
        "{\"t\":\"\\u000a\\\\\",\"r\":null}\n");
}

TEST_CASE("a failed query leaves the earlier file, and nothing else") {
  for (const char* name : {"a.csv", "a.jsonl", "a.npy", "a.vtp", "a.sqlite"}) {
    const Scratch scratch;
    const std::string path = copy_to(scratch, name, "SELECT vec3(1, 2, 3) AS point");
    const std::string earlier = read_file(path);
    CHECK_THROWS_AS(copy_to(scratch, name,
                            "SELECT vec3(i, 0, 0) AS point, CAST(CASE WHEN i = 99999 THEN 'x' ELSE "
                            "'1' END AS INTEGER) AS n FROM range(100000)"),
                    Error);
    CHECK(read_file(path) == earlier);
    CHECK(std::distance(std::filesystem::directory_iterator(scratch.path()), {}) == 1);
  }
}

TEST_CASE("a NumPy record is as wide as its last rows need") {
  const std::string bytes =
      written("a.npy",
              "SELECT i AS \"it's\", nullif(i, 99999) AS n, CASE WHEN i = 50000 THEN '\xc3\xa9t' "
              "ELSE 'a' END AS t FROM range(100000)");
  check_mentions(bytes.substr(0, 200),
                 "{'descr': [('it\\U00000027s', '<i8'), ('n', '<f8'), ('t', '<U2'), ], "
                 "'fortran_order': False, 'shape': (100000,), }");
  struct Record {
    std::int64_t i;
    double n;
    std::array<char32_t, 2> t;
  };
  std::vector<Record> records(100'000);
  const std::size_t start = bytes.find('\n') + 1;
  CHECK(start % 64 == 0);
  REQUIRE(bytes.size() - start == records.size() * sizeof(Record));
  std::memcpy(records.data(), &bytes[start], bytes.size() - start);
  CHECK(records[7].i == 7);
  CHECK(records[7].n == 7);
  CHECK(records[7].t == std::array{U'a', U'\0'});
  CHECK(records[50'000].t == std::array{U'\xe9', U't'});
  CHECK(std::isnan(records.back().n));
}

TEST_CASE("interleaved rows become one line for each particle") {
  const Scratch scratch;
  scratch.write("in.csv",
                "part_id,step,x,y,z,status\n9,0,0,0,0,on\n4,0,1,0,0,on\n4,1,2,0,0,on\n"
                "6,0,3,0,0,outside\n9,1,4,0,0,left\n4,5000000000,5,0,0,done\n");
  const std::string path =
      copy_to(scratch, "a.vtp", fmt::format("SELECT * FROM '{}'", scratch.path("in.csv")));
  const vtk::XmlDocument file(path);
  CHECK(piece_array(file, "Points", "Points")[15] == 5);
  CHECK(piece_array(file, "Lines", "connectivity") == Numbers{1, 2, 5, 0, 4});
  CHECK(piece_array(file, "Lines", "offsets") == Numbers{3, 5});
  CHECK(piece_array(file, "Verts", "connectivity") == Numbers{3});
  CHECK(piece_array(file, "CellData", "part_id") == Numbers{6, 4, 9});
  CHECK(piece_array(file, "PointData", "step") == Numbers{0, 0, 1, 0, 1, 5e9});
  CHECK(piece_array(file, "PointData", "status") == Numbers{0, 0, 0, 1, 2, 3});
  check_mentions(read_file(path), std::string_view("outside\0done\0left\0", 18));
  check_mentions(read_file(path), std::string_view("on\0outside\0left\0done\0", 21));
}

TEST_CASE("point data widens as late values require") {
  const Scratch scratch;
  const vtk::XmlDocument file(copy_to(
      scratch, "a.vtp",
      "SELECT vec3(i, 0, 0) AS point, i * i AS n, nullif(i, 99998) AS n FROM range(100000)"));
  const Numbers squares = piece_array(file, "PointData", "n");
  const Numbers gappy = piece_array(file, "PointData", "n_2");
  CHECK(piece_array(file, "Verts", "offsets").back() == 100'000);
  CHECK(squares.at(3) == 9);
  CHECK(squares.at(99'999) == 99'999.0 * 99'999);
  CHECK(gappy.at(3) == 3);
  CHECK(std::isnan(gappy.at(99'998)));
  check_mentions(Session().error(fmt::format("COPY (SELECT 1) TO '{}'", scratch.path("b.vtp"))),
                 "needs the position");
}

TEST_CASE("runs that outgrow memory come back by path and in order") {
  const Scratch scratch;
  std::mt19937 random(1);
  for (const std::size_t count : {0, 1, 300, 50'000}) {
    polylines::RunSorter sorter(scratch.path("a.vtp"), 300);
    std::vector<std::pair<std::int64_t, std::uint64_t>> expected;
    for (std::uint64_t row = 0; row < count; ++row) {
      expected.emplace_back(static_cast<std::int64_t>(random() % 100) - 50, row);
      sorter.add({expected.back().first, row, 1, 0});
    }
    std::sort(expected.begin(), expected.end());
    decltype(expected) sorted;
    sorter.for_each(
        [&](const polylines::Run& run) { sorted.emplace_back(run.path, run.first_row); });
    CHECK(sorted == expected);
  }
}

}  // namespace codims::testing
