#include <doctest/doctest.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "tests/support/session.hpp"

namespace codims {
namespace {

using testing::Session;

std::atomic<std::size_t> rows_seen = 0;

void count_rows(std::span<const std::int64_t> numbers, std::span<bool> out) {
  rows_seen += numbers.size();
  std::fill(out.begin(), out.end(), true);
}

void needs_odd(std::span<const std::int64_t> numbers, std::span<bool> out) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    if (numbers[i] % 2 == 0) throw std::runtime_error("an even number");
    out[i] = numbers[i] % 1000 == 1;
  }
}

void add_programs(Registry& registry) {
  registry.add_scalar("costly", count_rows, {.cost_per_row_ns = 10'000});
  registry.add_scalar("needs_odd", needs_odd, {.cost_per_row_ns = 0.1});
}

}  // namespace

TEST_CASE("the route changes neither the rows nor their order") {
  const char* query =
      "SELECT a.i, b.i, c.i, d.i FROM range(300000) a, range(40) b, range(900) c, range(30) d "
      "WHERE a.i % 20 = b.i / 2 AND a.i % 1000 = c.i AND a.i % 10 = d.i / 3 "
      "AND (a.i < 150000) = (a.i % 97 = 0) AND (a.i >= 150000) = (a.i % 89 = 0) AND b.i <> d.i";
  Session adaptive(3);
  Session fixed(1);
  fixed.run("SET eddy = false");
  const std::vector<std::string> expected = fixed.run(query).lines();
  CHECK(expected.size() > 10'000);
  CHECK((adaptive.run(query).lines() == expected));
}

TEST_CASE("a condition that guards another does so on every route") {
  Session session(2, add_programs);
  CHECK(session.value("SELECT count(*) FROM range(500000) WHERE needs_odd(i) AND i % 2 = 1") ==
        500);
  CHECK(session.error("SELECT count(*) FROM range(500000) WHERE needs_odd(i) AND i <> 4")
            .find("an even number") != std::string::npos);
}

TEST_CASE("a long chain of AND takes only so many steps") {
  std::string query = "SELECT count(*) FROM range(3000) WHERE i > 0";
  for (int i = 1; i <= 1000; ++i) query += " AND i <> " + std::to_string(2 * i);
  Session session;
  CHECK(session.value(query) == 1999);
  session.run("EXPLAIN " + query);
  CHECK(std::count(session.plan().begin(), session.plan().end(), '\n') < 100);
}

TEST_CASE("a costly program sees few rows that something cheap could have dropped") {
  Session session(2, add_programs);
  const auto rows_for = [&](std::string_view query) {
    rows_seen = 0;
    session.run(query);
    return rows_seen.load();
  };
  CHECK(rows_for("SELECT i FROM range(40000) WHERE costly(i) AND i % 100 = 0") < 1000);
  CHECK(rows_for("SELECT costly(i) FROM range(40000) LIMIT 5") == 5);
  CHECK(rows_for("SELECT costly(i) FROM range(40000) ORDER BY i DESC LIMIT 5") == 5);
  CHECK(rows_for("SELECT i FROM (SELECT i, costly(i) AS c FROM range(40000))") == 0);
  CHECK(rows_for("SELECT * FROM range(40000) a, range(10) b WHERE costly(b.i)") == 10);
}

TEST_CASE("a loop indexes what does not change only once") {
  Session session(2, add_programs);
  rows_seen = 0;
  CHECK(session
            .run("BEGIN walk PROCEDURE FOR round = 1 TO 50 DO SELECT b.i + 1 AS i "
                 "FROM range(2) a, (SELECT i FROM range(100) WHERE costly(i) LIMIT 100) b "
                 "WHERE a.i = b.i END walk PROCEDURE")
            .lines()
            .back() == "50 51");
  CHECK(rows_seen == 100);
}

}  // namespace codims
