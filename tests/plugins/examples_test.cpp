#include "tests/plugins/examples.hpp"

#include <doctest/doctest.h>

#include <algorithm>

namespace codims::testing {
namespace {

// The first block of a language in the tutorial.
std::string documented(const std::string& language) {
  const std::string page = read_file(source_path("docs/first-operator.md"));
  const std::size_t fence = page.find("```" + language);
  REQUIRE(fence != std::string::npos);
  const std::size_t begin = page.find('\n', fence) + 1;
  return page.substr(begin, page.find("```", begin) - begin);
}

void check_sink(const PluginBuild& build) {
  const Scratch scratch;
  const std::string path = scratch.path("cloud.obj");
  build.rows("obj",
             "COPY (SELECT vec3(i, 0.5, -1) AS point FROM range(2) t (i)) TO '" + path + "'");
  CHECK(read_file(path) == "v 0.0 0.5 -1.0\nv 1.0 0.5 -1.0\n");
}

void check_join_predicate(const PluginBuild& build) {
  const std::string pairs =
      "SELECT count(*) AS n, sum(i * j) AS mix FROM range(900) a (i), "
      "(SELECT nullif(k * 37 % 500, 7) AS j FROM range(700) t (k)) WHERE ";
  CHECK(build.rows("close_to", "EXPLAIN " + pairs + "close_to(i, j, 3)").find("ndex") !=
        std::string::npos);
  const std::string expected = build.rows("close_to", pairs + "abs(i - j) <= 3");
  CHECK(build.rows("close_to", pairs + "close_to(i, j, 3)") == expected);
  CHECK(build.rows("close_to", pairs + "close_to(i, j, 3) IS TRUE") == expected);
}

void check_rewrite(const PluginBuild& build) {
  const std::string query = "SELECT pow(i, 2) AS a, pow(i, 3) AS b FROM range(3, 5) t (i)";
  CHECK(build.rows("square", query) == "a,b\n9.0,27.0\n16.0,64.0\n");
  const std::string explain = "EXPLAIN SELECT pow(i, 2) AS a FROM range(3) t (i)";
  CHECK(build.rows("square", explain).find("pow") == std::string::npos);
  CHECK(build.rows("square", "SET multiply_squares = false; " + explain).find("pow") !=
        std::string::npos);
}

}  // namespace

std::string PluginBuild::rows(const std::string& plugin, const std::string& query) const {
  const Finished run = run_process({{"query", query, "--plugin", library(plugin)}, program});
  INFO(query);
  CHECK(run.err == "");
  CHECK(run.status == 0);
  return run.out;
}

void check_starters(const PluginBuild& build) {
  CHECK(
      build.rows("speed", "SELECT u, speed(u, v) AS s FROM (VALUES (3, 4), (1, NULL)) t (u, v)") ==
      "u,s\n3,5.0\n1,\n");

  // Enough rows for several tasks, whose states are then merged.
  CHECK(build.rows("rms",
                   "SELECT i % 2 AS odd, rms(CASE i % 4 WHEN 0 THEN 1 WHEN 2 THEN -7 END) AS r "
                   "FROM range(400000) t (i) ORDER BY 1") == "odd,r\n0,5.0\n1,\n");

  CHECK(
      build.rows("ring",
                 "SELECT part_id, round(x, 9) AS x, round(y, 9) AS y FROM ring(12000, radius => 2) "
                 "WHERE part_id IN (0, 3000, 6000)") ==
      "part_id,x,y\n0,2.0,0.0\n3000,0.0,2.0\n6000,-2.0,0.0\n");

  const std::string rows =
      "SELECT id, site, distance FROM nearest((SELECT * FROM (VALUES (1, vec3(0, 3, 4)), "
      "(2, vec3(18, 0, 0)), (3, NULL)) t (id, point)), ";
  const std::string sites = "(SELECT vec3(10 * i, 0, 0) AS point FROM range(3) t (i)";
  CHECK(build.rows("nearest", rows + sites + "))") == "id,site,distance\n1,0,5.0\n2,2,2.0\n3,,\n");
  CHECK(build.rows("nearest", rows + sites + " LIMIT 0))") == "id,site,distance\n1,,\n2,,\n3,,\n");

  check_sink(build);
  check_join_predicate(build);
  check_rewrite(build);
}

void check_first_operator(const PluginBuild& build) {
  CHECK(build.rows("mirror", documented("sql")) == documented("csv"));
}

TEST_CASE("each starter does what it says") { check_starters({}); }

TEST_CASE("the first operator is the one in the manual, and has under 30 lines") {
  const std::string code = documented("cpp") + documented("cmake");
  CHECK(code == read_file(source_path("examples/plugins/first/mirror.cpp")) +
                    read_file(source_path("examples/plugins/first/CMakeLists.txt")));
  CHECK(std::count(code.begin(), code.end(), '\n') < 30);
  check_first_operator({});
}

}  // namespace codims::testing
