#include <fmt/core.h>

#include <filesystem>

#include "tests/distribution/runs.hpp"

namespace codims::testing {
namespace {

std::string write_table(const Scratch& files, int rows, int factor) {
  std::string text = "id,name,amount\n";
  for (int i = 0; i < rows; ++i)
    text += fmt::format("{},n{},{}\n", i, i % 7, i % 5 == 0 ? "" : std::to_string(i * factor));
  return files.write("table.csv", text);
}

}  // namespace

TEST_CASE("each kind of fragment gives the local rows in the local order") {
  const LocalNodes nodes(3);
  for (const char* query : {
           "SELECT i, i * i, 'row ' || i, CASE WHEN i % 3 = 0 THEN vec3(i, 0, 1) END FROM "
           "range(300000) WHERE i % 1000 < 7",
           "SELECT i * 7919 % 1009 AS k, count(*), min('n' || i), arg_max(i, i % 11), median(i) "
           "FROM range(500000) GROUP BY k",
           "SELECT count(*), sum(i) FROM range(100000) WHERE i < 0 - i % 2",
           "SELECT count(DISTINCT i % 77) FROM range(200000) WHERE i % 2 = 0",
           "SELECT i, i * 7919 % 10007 AS k FROM range(400000) ORDER BY k DESC LIMIT 50 OFFSET 3",
           "SELECT i + 1 FROM range(1000000000000) WHERE i % 100000 = 0 LIMIT 9",
           "SELECT a.i, n FROM range(200000) a LEFT JOIN (SELECT i % 50 AS k, count(*) AS n FROM "
           "range(777) GROUP BY k) b "
           "ON a.i % 100 = k WHERE a.i % 997 = 0",
           "SELECT sum(i) FROM range(300000) WHERE i % 1000 IN (SELECT i * 3 FROM range(100))",
           "SELECT i + 1 AS v FROM range(3) UNION ALL SELECT max(i) FROM range(100000)",
           "WITH RECURSIVE n (v) AS (SELECT i * 2 FROM range(100) UNION ALL SELECT v + 1000 FROM "
           "n) "
           "SELECT v FROM n LIMIT 350",
       }) {
    check_as_local(nodes, {"query", query});
  }
}

TEST_CASE("a task that gives too many rows is cut and goes on" * doctest::test_suite("slow")) {
  const LocalNodes nodes(2);
  const ProfiledRun run = check_as_local(
      nodes, {"query",
              "SELECT count(DISTINCT k), sum(v) FROM (SELECT a.i % 3 AS k, a.i * b.i AS v "
              "FROM range(3000) a, range(2000) b WHERE a.i + b.i >= 0 LIMIT 5999999) t"});
  CHECK(run.total("tasks") >= 3);
}

TEST_CASE("a large task whose rows depend on chance doubles none" * doctest::test_suite("slow")) {
  const LocalNodes nodes(1);
  const ProfiledRun run(nodes.on_grid(
      {"query",
       "SELECT count(*) - count(DISTINCT k) AS doubled, min(length(filler)) AS n FROM ("
       "SELECT a.i * 3 + b.i AS k, filler FROM range(70000) a LEFT JOIN (SELECT i, i || '" +
           std::string(1100, 'x') +
           "' AS filler FROM range(3)) b ON true "
           "WHERE random() < 0.6 + 0 * b.i LIMIT 1000000000) t"}));
  CHECK(run.out == "doubled,n\n0,1101\n");
}

TEST_CASE("a loop's rows stay on their nodes, and rows with one key stay together") {
  const LocalNodes nodes(3);
  const auto loop = [](int rounds) {
    return Arguments{
        "query",
        fmt::format("CREATE VIEW s AS SELECT i % 70 AS id, i AS v FROM range(200); "
                    "BEGIN p PROCEDURE FOR r = 1 TO {} DO "
                    "SELECT id, (sum(v) * 31 + count(*)) % 1009 AS v FROM s END p PROCEDURE",
                    rounds)};
  };
  const ProfiledRun run(nodes.on_grid(loop(300)));
  CHECK(sorted_lines(run.out) == sorted_lines(run_process(nodes.alone(loop(300))).out));
  CHECK(sorted_lines(run.out).size() == 70 * 300 + 1);
  CHECK(run.grid["fragments"][0]["split"] == "each node carries its rows through the loop");
  CHECK(run.total("messages") < 100);
}

TEST_CASE("EXPLAIN shows fragments, nodes, shares and the predicted time") {
  const LocalNodes nodes(3);
  const auto plan = [&](const std::string& query) {
    return run_process(nodes.on_grid({"query", query})).out;
  };
  const std::string large = plan("EXPLAIN SELECT sum(i * i) FROM range(100000000000)");
  CHECK(mentions(large, "[Receiver of partial groups from fragment 1]"));
  CHECK(mentions(large, "Shares on 3 of 3 nodes: n1 33%, n2 33%, n3 33%"));
  CHECK(mentions(large, "Predicted time: "));
  CHECK(mentions(plan("EXPLAIN SELECT sum(i * i) FROM range(100)"), "Shares on 1 of 3 nodes"));
  CHECK(mentions(plan("EXPLAIN ANALYZE SELECT sum(i) FROM range(100000) WHERE i % 10 = 0"),
                 "rows: 100000 in, 10000 out"));
  CHECK_FALSE(
      mentions(plan("SET distribute = false; EXPLAIN SELECT sum(i) FROM range(100)"), "Fragment"));
}

TEST_CASE("a file is shipped once, and a change to it is seen by a warm worker") {
  LocalNodes nodes(1);
  const Scratch files;
  const std::string table = write_table(files, 20000, 2);
  const Arguments query{
      "query", "SELECT name, sum(amount), count(amount) FROM '" + table + "' GROUP BY name"};
  CHECK(check_as_local(nodes, query).total("shipped_bytes") == std::filesystem::file_size(table));
  CHECK(check_as_local(nodes, query).total("shipped_bytes") == 0);
  const auto written = std::filesystem::last_write_time(table);
  write_table(files, 20000, 3);
  std::filesystem::last_write_time(table, written);
  CHECK(check_as_local(nodes, query).total("shipped_bytes") > 0);
}

TEST_CASE("a file in a listed folder is read in place") {
  const Scratch files;
  const LocalNodes nodes(1, {"--allow", files.path()});
  for (const int factor : {2, 3}) {
    const std::string table = write_table(files, 20000, factor);
    CHECK(check_as_local(nodes, {"query", "SELECT sum(amount) FROM '" + table + "'"})
              .total("shipped_bytes") == 0);
  }
}

TEST_CASE("a pipe is read by the client") {
  const LocalNodes nodes(1);
  Launch launch = nodes.alone(
      {"-c",
       R"sh(printf 'a\n1\n2\n' | "$0" query "SELECT sum(a) AS s FROM read_csv('/dev/stdin')" --grid "$1")sh",
       codims_path(), nodes.grid_file()});
  launch.program = "sh";
  CHECK(run_process(launch).out == "s\n3\n");
}

TEST_CASE("a plug-in's programs run on nodes with no code of their own") {
  const LocalNodes nodes(2, with_plugin_folder);
  CHECK(check_as_local(nodes, {"query", "SELECT max(speed(3 * i, 4 * i)) AS s FROM range(100001)",
                               "--plugin", plugin_path("speed")})
            .out == "s\n500000.0\n");
  check_as_local(nodes, {"query", "SELECT i % 2 AS k, rms(i % 4) FROM range(200000) GROUP BY k",
                         "--plugin", plugin_path("rms")});
  check_as_local(
      nodes, {"query", "SELECT speed(a, 1) FROM (SELECT i AS a FROM range(500) ORDER BY i DESC) t",
              "--plugin", plugin_path("speed")});
}

}  // namespace codims::testing
