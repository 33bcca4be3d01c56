#include <filesystem>
#include <fstream>
#include <thread>

#include "tests/metadata/outsider.hpp"
#include "tests/support/session.hpp"

namespace codims::testing {
namespace {

Value statistics_count(Session& session) {
  return session.value("SELECT count(*) FROM codims_statistics");
}

void sleepy(std::span<const std::int64_t> in, std::span<bool> out) {
  std::this_thread::sleep_for(std::chrono::microseconds(20) * in.size());
  std::fill(out.begin(), out.end(), true);
}

void quick(std::span<const std::int64_t> /*in*/, std::span<bool> out) {
  std::fill(out.begin(), out.end(), true);
}

void add_misdeclared_programs(Registry& registry) {
  registry.begin_plugin("tools");
  registry.add_scalar("sleepy", sleepy, {.cost_per_row_ns = 1});
  registry.add_scalar("quick", quick, {.cost_per_row_ns = 5000});
  registry.begin_plugin({});
}

}  // namespace

TEST_CASE("a measured cost changes the next process's plan") {
  const Scratch home;
  const std::string explain =
      "EXPLAIN SELECT * FROM range(1000) t (i) WHERE sleepy(i) AND quick(i)";
  Session first(1, add_misdeclared_programs, home.path());
  first.run(explain);
  CHECK(first.plan().find("sleepy") < first.plan().find("quick"));
  first.run("SELECT sleepy(i) FROM range(100) t (i)");

  Session second(1, add_misdeclared_programs, home.path());
  second.run(explain);
  CHECK(second.plan().find("quick") < second.plan().find("sleepy"));
  CHECK(second.run("SELECT program, plugin, rows, ns_per_row >= 20000 FROM codims_costs").lines() ==
        std::vector<std::string>{"sleepy tools 100 true"});
}

TEST_CASE("statistics come from complete scans, and change the next plan") {
  const Scratch files;
  Session session(3);
  session.set("file", files.path("t.csv"));
  session.run(
      "COPY (SELECT i AS a, i % 2 AS b, 'n' || i % 5 AS c FROM range(300000) t (i)) "
      "TO $file");
  const std::string explain = "EXPLAIN SELECT count(*) FROM $file WHERE b = 1 AND a < 30";
  session.run(explain);
  CHECK(session.plan().find("b = 1") < session.plan().find("a < 30"));

  session.run("SELECT * FROM $file LIMIT 3");
  session.error("SELECT a * 9223372036854775807 FROM $file");
  CHECK(statistics_count(session) == Value(0));

  // The condition is applied above the scan, which still sees every row.
  session.run("SELECT count(*) FROM $file WHERE b = 1 AND a < 30");
  session.run(explain);
  CHECK(session.plan().find("a < 30") < session.plan().find("b = 1"));

  session.run("SELECT max(c) FROM $file");
  const std::vector<std::string> expected = {"a 300000 0.0 299999.0", "b 300000 0.0 1.0",
                                             "c 300000 NULL NULL"};
  CHECK(session.run("SELECT column, rows, low, high FROM codims_statistics").lines() == expected);
  CHECK(session.value("SELECT distinct_values FROM codims_statistics WHERE column = 'c'") ==
        Value(5));
}

TEST_CASE("a scan that a source filters teaches nothing") {
  const Scratch files;
  Session session;
  session.set("file", files.path("t.db"));
  const Outsider writer(files.path("t.db"),
                        "PRAGMA journal_mode = WAL; CREATE TABLE t (a INTEGER);"
                        "INSERT INTO t VALUES (1), (2), (3)");
  CHECK(session.value("SELECT count(*) FROM $file WHERE a > 1") == Value(2));
  CHECK(statistics_count(session) == Value(0));
  session.run("SELECT a FROM $file");
  CHECK(session.value("SELECT rows FROM codims_statistics") == Value(3));

  // While the writer lives, this row is only in the write-ahead log.
  run_outside(files.path("t.db"), "INSERT INTO t VALUES (4)");
  CHECK(statistics_count(session) == Value(0));
}

TEST_CASE("statistics are dropped when the file changes") {
  const Scratch files;
  const std::string path = files.write("t.csv", "a,b\n1,1\n2,2\n");
  Session session(1, {}, files.path("home"));
  session.set("file", path);
  session.run("SELECT * FROM $file");
  CHECK(statistics_count(session) == Value(2));

  SUBCASE("in place, with its size and time kept") {
    const auto time = std::filesystem::last_write_time(path);
    std::this_thread::sleep_for(
        std::chrono::milliseconds(20));  // a tick of the file system's clock
    std::ofstream(path) << "a,b\n7,1\n8,2\n";
    std::filesystem::last_write_time(path, time);
    CHECK(statistics_count(session) == Value(0));
    session.run("SELECT a FROM $file");
    CHECK(session.value("SELECT low FROM codims_statistics") == Value(7.0));
  }
  SUBCASE("by the query that scans it") {
    session.run("COPY (SELECT * FROM $file WHERE a = 1) TO $file");
    CHECK(statistics_count(session) == Value(0));
    session.run("SELECT * FROM $file LIMIT 0");
    CHECK(run_outside(files.path("home/history.db"), "SELECT count(*) FROM sources") == "0");
  }
  SUBCASE("to nothing") {
    std::filesystem::remove(path);
    CHECK(statistics_count(session) == Value(0));
  }
}

TEST_CASE("jobs are recorded however they end") {
  Control* control = nullptr;
  Session session(1, [&](Registry& registry) {
    registry.add(TableProgram{{.name = "interrupted"}, [&](Plan& node, Planner& planner) {
                                control->cancel();
                                node = planner.bind_table("codims_nodes", {});
                              }});
  });
  control = &session.control();
  session.run("CREATE VIEW v AS VALUES (1), (2); EXPLAIN SELECT 1; COPY v TO '/dev/null'");
  session.error("SELECT nope");
  session.error("SELECT * FROM interrupted");
  const std::vector<std::string> expected = {
      "1 done 2 COPY v TO '/dev/null' NULL",
      "2 failed NULL SELECT nope no column is named \"nope\"",
      "3 cancelled NULL SELECT * FROM interrupted NULL"};
  CHECK(session.run("SELECT id, status, rows, statement, error FROM codims_jobs").lines() ==
        expected);
}

}  // namespace codims::testing
